import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, CLIENT_TOKEN, fixture, openWire, textOf, toolyard } from "./harness.ts";

const servers = { plain: fixture("plain", { isolation: "shared", env: { API_KEY: "sesame-sesame" } }) };
const MIB = 1024 * 1024;

/** `fetch` does not let a test choose the Host, or leave a body unsent. */
async function send(url, { method = "GET", headers = {}, body = undefined, end = true } = {}) {
  const outgoing = request(url, {
    method,
    agent: false,
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
  });
  outgoing.on("error", () => {});
  if (end) outgoing.end(body);
  else outgoing.flushHeaders();
  const [incoming] = await once(outgoing, "response");
  const reply = { status: incoming.statusCode, text: await text(incoming) };
  outgoing.destroy();
  return reply;
}

test("every route but the probes needs a valid token", async () => {
  const { url, api } = await toolyard({ servers });
  const { paths } = (await api("GET", "/openapi.json")).body;
  const routes = [
    ...["GET", "POST", "DELETE"].flatMap((method) => [
      [method, "/mcp"],
      [method, "/mcp/servers/plain"],
    ]),
    ["GET", "/api/v1/openapi.json"],
    ["GET", "/mcp/servers/unknown"],
    ...Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [
        method.toUpperCase(),
        `/api/v1${path.replace(/\{\w+\}/, "plain")}`,
      ]),
    ),
  ];
  const wrong = [
    "",
    "Bearer",
    `Bearer ${ADMIN_TOKEN}x`,
    `Bearer ${ADMIN_TOKEN.slice(0, -1)}`,
    `Basic ${ADMIN_TOKEN}`,
  ];

  for (const [method, path] of routes) {
    for (const authorization of wrong) {
      const response = await fetch(url + path, { method, headers: { authorization } });
      expect(response.status, `${method} ${path} with "${authorization}"`).toBe(401);
      expect(response.headers.get("www-authenticate")).toMatch(/^Bearer/);
    }
  }
  for (const probe of ["/healthz", "/readyz"]) {
    const reply = await send(url + probe, { headers: { authorization: "", host: "10.0.0.7:8090" } });
    expect(reply.status).toBe(200);
  }
});

test("the client token calls tools, and can neither change servers nor see their definitions", async () => {
  const { api, call, toolNames } = await toolyard({ servers });
  const asClient = { token: CLIENT_TOKEN };
  const definition = fixture("plain");

  expect(textOf(await call("plain__echo", { a: 1 }, asClient))).toBe('{"a":1}');
  for (const [method, path, body] of [
    ["POST", "/servers", { name: "mine", definition }],
    ["PUT", "/servers/plain", { definition }],
    ["DELETE", "/servers/plain"],
    ["POST", "/servers/plain/refresh"],
  ]) {
    expect((await api(method, path, body, asClient)).body).toMatchObject({ status: 403, code: "forbidden" });
  }
  expect(await toolNames()).not.toContain("mine__echo");
  expect((await api("GET", "/servers/plain", undefined, asClient)).body).not.toHaveProperty("definition");
  expect((await api("GET", "/servers/plain")).body.definition.env).toEqual({ API_KEY: "********" });
});

test("only loopback, the public URL and allowed hosts are accepted as Host or Origin", async () => {
  const args = ["--public-url", "https://tools.example.com/", "--allowed-host", "Inside.Example:8443"];
  const { url } = await toolyard({ servers, args });
  const statusWith = async (headers) => (await send(`${url}/api/v1/tools`, { headers })).status;

  for (const host of ["localhost:1", "127.0.0.1", "[::1]:8090", "tools.example.com", "INSIDE.example:8443"]) {
    expect(await statusWith({ host }), host).toBe(200);
    expect(await statusWith({ origin: `https://${host}` }), host).toBe(200);
  }
  for (const host of [
    "other.example",
    "localhost.other.example",
    "127.0.0.1.other.example",
    "xtools.example.com",
  ]) {
    expect(await statusWith({ host }), host).toBe(403);
    expect(await statusWith({ origin: `https://${host}` }), host).toBe(403);
  }
  expect(await statusWith({ origin: "null" })).toBe(403);
});

test.each([
  [
    "/mcp",
    (args) =>
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"plain__get","arguments":${args}}}`,
  ],
  ["/api/v1/tools/plain__get/call", (args) => `{"arguments":${args}}`],
])("%s takes a body up to its limits of size and shape, and no further", async (path, bodyWith) => {
  const { url } = await toolyard({ servers });
  const post = (options) =>
    send(url + path, {
      method: "POST",
      ...options,
      headers: { "content-type": "application/json", ...options.headers },
    });
  const ofSize = (size) => bodyWith(`{"a":"${"x".repeat(size - bodyWith('{"a":""}').length)}"}`);
  const nested = (depth) => bodyWith(`{"a":${"[".repeat(depth)}${"]".repeat(depth)}}`);

  expect((await post({ body: ofSize(16 * MIB) })).status).toBe(200);
  const announced = await post({ headers: { "content-length": 16 * MIB + 1 }, end: false });
  expect(announced).toEqual({ status: 413, text: expect.stringContaining("16 MiB") });
  const chunked = await post({ headers: { "transfer-encoding": "chunked" }, body: ofSize(16 * MIB + 1) });
  expect(chunked.status).toBe(413);

  expect((await post({ body: nested(190) })).status).toBe(200);
  expect(await post({ body: nested(100_000) })).toEqual({
    status: 400,
    text: expect.stringContaining("200 levels"),
  });
  const wide = `{"a":[${"{},".repeat(500_000)}0]}`;
  expect((await post({ body: bodyWith(wide) })).status).toBe(200);
  expect(await post({ body: bodyWith(`{},"other":${wide}`) })).toEqual({
    status: 413,
    text: expect.stringContaining("100000"),
  });
  expect((await post({ body: "{not json" })).status).toBe(400);
});

test("a session is its owner's alone, on the route where it was opened", async () => {
  const { url } = await toolyard({ servers });
  const wire = await openWire("legacy", `${url}/mcp`);
  const ping = (path, headers = {}) =>
    fetch(url + path, {
      method: "POST",
      headers: { ...wire.headers, ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
    });

  expect((await ping("/mcp")).status).toBe(200);
  expect((await ping("/mcp", { authorization: `Bearer ${ADMIN_TOKEN}` })).status).toBe(404);
  expect((await ping("/mcp/servers/plain")).status).toBe(404);
});
