import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { parseChallenge } from "./challenges.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

// `check` makes no connection.
const PUBLIC = new SsrfGuard(new URL("https://mcp.example.com/mcp"), true);
const PRIVATE = new SsrfGuard(new URL("http://10.0.0.1/mcp"), false);
const LOCAL = new SsrfGuard(new URL("http://127.0.0.1:1/mcp"), false);

test.each([
  "localhost",
  "127.0.0.1",
  "2130706433",
  "[::1]",
  "[::ffff:10.0.0.1]",
  "0.0.0.0",
  "192.168.0.1",
  "169.254.0.1",
  "100.64.0.1",
  "[fd00::1]",
])("a public server cannot point to %s", (host) => {
  expect(() => PUBLIC.check(`https://${host}/token`)).toThrow("is a private address");
  expect(PRIVATE.check(`https://${host}/token`).pathname).toBe("/token");
});

test("plain HTTP is only from loopback to loopback", () => {
  expect(LOCAL.check("http://localhost:2/token").port).toBe("2");
  for (const [guard, url] of [
    [LOCAL, "http://id.example.com"],
    [PRIVATE, "http://127.0.0.1"],
    [PRIVATE, "http://10.0.0.1"],
    [LOCAL, "javascript://localhost/x"],
  ]) {
    expect(() => guard.check(url)).toThrow("is not HTTPS");
  }
});

test("a public name that turns out to lead inwards is not connected to", async () => {
  let connections = 0;
  const server = createServer((_request, response) => response.end()).on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const url = new URL(`http://localhost:${server.address().port}/`);

  await expect(new SsrfGuard(url, true).fetch(url)).rejects.toThrow("an address that is not public");
  expect(connections).toBe(0);
  await expect((await SsrfGuard.of(url)).fetch(url)).resolves.toMatchObject({ status: 200 });
});

test("a challenge is read whatever its order, case and quoting", () => {
  const header =
    'Basic realm="x", Bearer error_description="no scope=\\"evil\\"", SCOPE="a b",resource_metadata=https://example.com/m';
  expect(parseChallenge(header)).toEqual({ scopes: ["a", "b"], resourceMetadata: "https://example.com/m" });
  expect(parseChallenge("")).toEqual({ scopes: [] });
});
