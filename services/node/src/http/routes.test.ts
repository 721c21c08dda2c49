import { expect, test } from "vitest";
import { TOKEN, testNode } from "../node.fixture.ts";

const PROBLEM = "application/problem+json";

test.each([
  ["GET", "/healthz", "", 200, "application/json"],
  ["HEAD", "/readyz/?probe=1", "", 200, "application/json"],
  ["GET", "/metrics", "", 401, PROBLEM],
  ["GET", "/metrics", TOKEN, 200, "text/plain"],
  ["POST", "/mcp", "wrong", 401, PROBLEM],
  ["GET", "/mcp/", TOKEN, 405, "application/json"],
  ["GET", "/other", "", 401, PROBLEM],
  ["GET", "/other", TOKEN, 404, PROBLEM],
])("%s %s with the token %j is answered %i", async (method, path, token, status, type) => {
  const { url } = await testNode("read_file");

  const response = await fetch(url + path, { method, headers: { authorization: `Bearer ${token}` } });

  expect(response.status).toBe(status);
  expect(response.headers.get("content-type")).toContain(type);
  expect(response.headers.has("www-authenticate")).toBe(status === 401);
});
