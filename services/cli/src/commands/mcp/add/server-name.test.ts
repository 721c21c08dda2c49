import { expect, test } from "vitest";
import { nameFromUrl } from "./server-name.ts";

test.each([
  ["https://mcp.example.com/mcp", "example"],
  ["https://API.Example.co.uk/v1/sse", "example"],
  ["https://tickets.fly.dev/mcp", "tickets"],
  ["http://devbox:8080/mcp", "devbox"],
  ["http://devbox.local/mcp", "devbox"],
  ["http://devbox.corp.internal/mcp", "devbox"],
  ["http://mcp.tickets.internal/mcp", "tickets"],
  ["http://search.tools.svc.cluster.local/mcp", "search"],
  ["http://[::1]:3000/mcp", "localhost"],
  ["http://192.0.2.7:3000/mcp", "192-0-2-7"],
])("%s is named %s", (url, name) => {
  expect(nameFromUrl(url)).toBe(name);
});

test.each(["https://", "https://${HOST}/mcp"])("%s needs --name", (url) => {
  expect(() => nameFromUrl(url)).toThrow("--name");
});
