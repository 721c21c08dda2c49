import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { browser } from "../support/browser.mjs";
import { ADMIN_TOKEN, CLIENT_TOKEN, openWire, textOf, toolyard } from "./harness.ts";
import { addNode, auditOf, inboxOf, mount } from "./hub-harness.ts";
import { guardedServer, member } from "./team-harness.ts";

/** Sends the path exactly as it is written, which `fetch` would not. */
function ask({ url }, path, { token = ADMIN_TOKEN, headers, body, method = body ? "POST" : "GET" } = {}) {
  const options = {
    path,
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
  };
  return new Promise((resolve, reject) => request(url, options, resolve).on("error", reject).end(body));
}

const statusOf = async (...asked) => (await ask(...asked)).resume().statusCode;

test("the mount adds the node's token, keeps the caller's to itself, and makes the reply inert", async () => {
  let stream = null;
  const node = await listen(
    async (incoming, outgoing) => {
      const { url, headers } = incoming;
      if (url.includes("/mcp")) return outgoing.writeHead(404).end();
      if (url.endsWith("/stream")) {
        stream = outgoing.writeHead(200, { "content-type": "text/event-stream" });
        return stream.write("data: first\n\n");
      }
      outgoing.writeHead(200, {
        "content-type": "text/html",
        "set-cookie": "toolyard_session=mine",
        "clear-site-data": '"cookies"',
        "content-security-policy": "script-src *",
        "access-control-allow-origin": "*",
        location: "/base/next?x=1",
      });
      outgoing.end(JSON.stringify({ url, headers, body: await text(incoming) }));
    },
    { path: "/base" },
  );
  const running = await toolyard({ cluster: { workers: 0 } });
  await addNode(running, { id: "box", url: node.url, token: "the-nodes-own" });

  const stripped = [
    "cookie",
    "x-api-key",
    "api-key",
    "x-auth-token",
    "proxy-authorization",
    "forwarded",
    "x-forwarded-for",
    "x-real-ip",
    "toolyard-hub",
    "x-hop",
  ];
  const headers = {
    ...Object.fromEntries(stripped.map((name) => [name, "the caller's"])),
    connection: "x-hop",
    "x-kept": "yes",
  };
  const reply = await ask(running, "/node/box/a%20b/c?q=../1", { headers, body: "sent" });
  const seen = await text(reply);
  expect(JSON.parse(seen)).toMatchObject({
    url: "/base/a%20b/c?q=../1",
    body: "sent",
    headers: { authorization: "Bearer the-nodes-own", "x-kept": "yes" },
  });
  expect(seen).not.toMatch(new RegExp(`the caller's|${ADMIN_TOKEN}`));
  expect(reply.headers).toMatchObject({
    "content-security-policy": expect.stringMatching(/^sandbox; default-src 'none'/),
    "x-content-type-options": "nosniff",
    location: `${running.url}/node/box/next?x=1`,
  });
  expect(Object.keys(reply.headers).join()).not.toMatch(/cookie|clear-site|access-control/);
  await expect
    .poll(() => auditOf(running, "action=node.request"))
    .toMatchObject([{ server: "box", subject: "POST /a%20b/c" }]);

  const [gateway] = running.gateways;
  const count = node.requests.filter(({ url }) => !url.includes("/mcp")).length;
  for (const path of [
    "a/../b",
    "%2e%2e/x",
    "a/..%2f..%2fx",
    "%252e%252e/x",
    "..;/x",
    "a%5c..%5c..%5cx",
    "../../node/box/x",
  ]) {
    expect([400, 404], path).toContain(await statusOf(gateway, `/node/box/${path}`));
  }
  // Only a callback with a state needs no token, and it does not borrow the node's.
  for (const path of ["x", "healthz", "oauth/callback", "oauth/callback/x?state=1", "x?state=1"]) {
    expect(await statusOf(running, `/node/box/${path}`, { token: "" }), path).toBe(401);
  }
  expect(await statusOf(running, "/node/box/oauth/callback?state=1", { token: "", body: "x" })).toBe(401);
  expect(await statusOf(running, "/node/box/x", { token: CLIENT_TOKEN })).toBe(403);
  expect(node.requests.filter(({ url }) => !url.includes("/mcp"))).toHaveLength(count);
  const callback = JSON.parse(
    await text(await ask(running, "/node/box/oauth/callback?state=1", { token: "" })),
  );
  expect([callback.url, callback.headers.authorization]).toEqual(["/base/oauth/callback?state=1", undefined]);

  const events = (await ask(running, "/node/box/stream")).setEncoding("utf8")[Symbol.asyncIterator]();
  expect((await events.next()).value).toBe("data: first\n\n");
  await running.api("DELETE", "/nodes/box");
  await expect(events.next()).rejects.toThrow("aborted");
  await expect.poll(() => stream.destroyed).toBe(true);
});

test("the mount is no way round profiles, approvals or the audit log", async () => {
  const profiles = { default: { deny: ["box/write_file"], approval: { "box/read_file": "prompt" } } };
  const running = await toolyard({ settings: { profiles }, cluster: { workers: 0 } });
  const ada = await member(running, "ada", { scopes: ["call", "approve"] });
  const node = await mount(running, "box", { owner: ada });
  const wire = await openWire("legacy", `${running.url}/node/box/mcp`, { token: ada.token });
  expect((await wire.tools()).map(({ name }) => name)).toEqual(["read_file", "shell", "manage_workspace"]);
  expect((await wire.request("tools/call", { name: "write_file" })).error.message).toContain("Unknown tool");
  const inbox = inboxOf(ada);
  for (const [tool, args] of [
    ["read_file", { path: "x" }],
    ["shell", node.risky("x")],
  ]) {
    const calling = wire.call(tool, args, { headers: { "toolyard-hub": "me nonce" } });
    await inbox.deny(await inbox.next());
    expect(textOf(await calling)).toContain("ada denied it");
  }
  await expect.poll(() => auditOf(running, "action=tools/call&user=ada")).toHaveLength(3);

  for (const path of ["//mcp", "/MCP", "/mcp/servers/x", "/api/v1/tools"]) {
    expect(await statusOf(running, `/node/box${path}`, { token: ada.token, body: "{}" }), path).toBe(403);
  }
  expect(await statusOf(running, "/node/box/healthz", { token: ada.token })).toBe(200);
  expect(await statusOf(running, "/node/box/healthz")).toBe(404);
});

test("a whole gateway is mounted as a direct node, and signs in to its server through the hub", async () => {
  const { servers } = await guardedServer();
  const hub = await toolyard({ cluster: { workers: 0 } });
  const publicUrl = `${hub.url}/node/inner`;
  const inner = await toolyard({ mode: "embedded", servers, args: ["--public-url", publicUrl] });
  await addNode(hub, { id: "inner", url: inner.url, token: ADMIN_TOKEN });
  await expect.poll(hub.toolNames).toEqual(["inner__docs__sign_in"]);

  const started = JSON.parse(
    await text(await ask(hub, "/node/inner/api/v1/servers/docs/sign-in", { method: "POST" })),
  );
  expect(started.redirectUri).toBe(`${publicUrl}/oauth/callback`);
  const page = await browser("ada").visit(started.url);
  expect(page.text).toContain("is now signed in");
  await expect.poll(hub.toolNames).toContain("inner__docs__whoami");
  expect(textOf(await hub.call("inner__docs__whoami"))).toBe("ada");
  expect((await fetch(page.url)).status).toBe(400);
});
