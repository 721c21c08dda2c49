import { expect, test } from "vitest";
import { maskDefinition } from "./mask-definition.ts";
import { parseServer } from "./parse-server.ts";

const credentials = { grant: "client_credentials", client_id: "a", client_secret_env: "SECRET" };

test.each([
  [{ openapi: "api.json", command: "node" }, 'has both "command" and "openapi"'],
  [{ openapi: "ftp://example.com/api.json" }, "or be the path of a file"],
  [{ openapi: "api.json", oauth: { client_id: "a" } }, 'add "url"'],
  [{ openapi: "https://example.com/${user:KEY}.json" }, "works only in"],
  [{ url: "https://example.com/mcp", oauth: credentials }, '"token_url" or "issuer"'],
])("%j is refused, with the cause", (entry, cause) => {
  expect(() => parseServer("a", entry)).toThrow(cause);
});

test("keys in a query, and in a description's address, are masked when the entry is shown", () => {
  const entry = {
    openapi: "https://example.com/api.json?key=one",
    query: { key: "two", own: "${user:KEY}" },
  };

  expect(maskDefinition(entry)).toEqual({
    openapi: "https://example.com/api.json?key=********",
    query: { key: "********", own: "${user:KEY}" },
  });
});
