import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, CLIENT_TOKEN, inProcessGateway } from "../../../../../test/fixtures/gateway.mjs";
import { serveTools } from "../../../../../test/fixtures/held.mjs";

const CALL = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "s__work" } });
const HEADERS = {
  host: "127.0.0.1",
  authorization: `Bearer ${CLIENT_TOKEN}`,
  accept: "application/json, text/event-stream",
  "content-type": "application/json",
  "x-request-id": "same",
};

async function post(url, { headers, body = CALL }) {
  const given = Object.entries({ ...HEADERS, ...headers }).filter(([, value]) => value !== undefined);
  const [reply] = await once(
    request(url, { method: "POST", headers: Object.fromEntries(given) }).end(body),
    "response",
  );
  const { date, ...others } = reply.headers;
  return { status: reply.statusCode, headers: others, body: await text(reply) };
}

test("a message gets the same reply whether or not it passes through the HTTP app", async () => {
  const { url } = await serveTools(() => ({ content: [] }));
  const settings = { profiles: { none: { allow: [] } } };
  const origin = await (await inProcessGateway({ servers: { s: { url } }, settings })).listen();
  const cases = [
    [200, "/mcp", {}],
    [200, "/mcp/servers/s", {}],
    [200, "/mcp/profiles/none", { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } }],
    [404, "/mcp/servers/missing", {}],
    [404, "/mcp/profiles/missing", {}],
    [404, "/mcp", { headers: { "mcp-session-id": "missing" } }],
    [401, "/mcp", { headers: { authorization: undefined } }],
    [401, "/mcp", { headers: { authorization: "Bearer wrong" } }],
    [401, "/mcp", { headers: { authorization: [HEADERS.authorization, "Bearer wrong"] } }],
    [403, "/mcp", { headers: { host: "other.example" } }],
    [403, "/mcp", { headers: { origin: "https://other.example" } }],
    [400, "/mcp", { body: "{" }],
  ];

  for (const [status, path, sent] of cases) {
    const direct = await post(origin + path, sent);
    // Any query sends a request through the app.
    expect(direct, JSON.stringify([path, sent])).toEqual({
      ...(await post(`${origin}${path}?app`, sent)),
      status,
    });
  }
});
