import { text as bodyOf } from "node:stream/consumers";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { deferred } from "@toolyard/base";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { sendJson, serveRawHttp } from "../fixtures/raw-http.mjs";
import { sdk1Http } from "../fixtures/sdk-handlers.mjs";
import { createSdk1Server } from "../fixtures/sdk-servers.mjs";
import { text } from "../fixtures/stdio.mjs";
import { client, fixture, openWire, textOf, toolyard } from "./harness.ts";

const toolsNamed = (...names) => names.map((name) => ({ name, inputSchema: { type: "object" } }));

/** The SDK's HTTP+SSE server. Some frameworks route every method of the stream's path to it. */
function serveSse(path, { takesPost = false } = {}) {
  const transports = new Map();
  return listen(
    async (request, response) => {
      const { pathname, searchParams } = new URL(request.url, "http://localhost");
      if (pathname === "/messages")
        return transports.get(searchParams.get("sessionId")).handlePostMessage(request, response);
      if (request.method !== "GET" && !takesPost) return response.writeHead(405).end();
      const transport = new SSEServerTransport("/messages", response);
      transports.set(transport.sessionId, transport);
      await createSdk1Server().connect(transport);
    },
    { path },
  );
}

/** A proxy in front of a server. `intercept` gets each request's message, and returns true if it has taken it. */
function inFrontOf(server, intercept, options) {
  return listen(async (request, response) => {
    const body = await bodyOf(request);
    if (intercept(request, response, JSON.parse(body || "{}"))) return;
    const { host: _host, connection: _connection, ...headers } = request.headers;
    const reply = await fetch(server.url, { method: request.method, headers, body: body || undefined });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  }, options);
}

test("a stated transport is obeyed, and with none the server's answer decides, whatever its path", async () => {
  const [events, greedy] = [await serveSse("/events"), await serveSse("/sse", { takesPost: true })];
  const streamable = await listen(sdk1Http(createSdk1Server).handle, { path: "/sse" });
  const missing = await listen((request, response) => response.writeHead(404).end(`no ${request.method}`));
  const working = {
    events: { url: events.url },
    greedy: { url: greedy.url },
    stated: { url: streamable.url, type: "http" },
    unstated: { url: streamable.url },
  };
  const servers = { ...working, wrong: { url: events.url, type: "http" }, missing: { url: missing.url } };
  const { call, server, url } = await toolyard({ servers });

  for (const name of Object.keys(working))
    expect(textOf(await call(`${name}__echo`, { a: 1 }))).toBe('{"a":1}');
  expect((await server("wrong")).error).toContain("HTTP 405");
  expect((await server("missing")).error).toContain("HTTP 404: no POST");

  // A server that turns out to speak HTTP+SSE has a session for each conversation.
  const [one, other] = [await openWire("legacy", `${url}/mcp`), await openWire("legacy", `${url}/mcp`)];
  const connectionOf = async (wire) => textOf(await wire.call("events__connection"));
  const ids = [await connectionOf(one), await connectionOf(other), await connectionOf(one)];
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 0]);
});

test("an empty cursor is followed, and is the end if the server then starts again or refuses it", async () => {
  const withSecondPage = (second) => ({
    methods: {
      "tools/list": ({ cursor }, request) =>
        cursor === undefined ? { tools: toolsNamed("a"), nextCursor: "" } : second(request),
    },
  });
  const pages = {
    more: () => ({ tools: toolsNamed("b") }),
    twice: () => ({ tools: toolsNamed("b"), nextCursor: "" }),
    again: () => ({ tools: toolsNamed("a"), nextCursor: "" }),
    refuses: ({ id, response }) => sendJson(response, { id, error: { code: -32602, message: "Bad cursor" } }),
  };
  const servers = {};
  for (const [name, second] of Object.entries(pages))
    servers[name] = { url: (await serveRawHttp(withSecondPage(second))).url };
  const { toolNames, server } = await toolyard({ servers });

  expect(await toolNames()).toEqual(["more__a", "more__b", "twice__a", "twice__b", "again__a", "refuses__a"]);
  expect((await server("again")).warnings).toEqual([]);
});

test("a server's Retry-After reaches the caller, and nothing else is sent to it", async () => {
  const busy = await serveRawHttp({
    methods: {
      "tools/call": ({ arguments: { status, isRpc } }, { id, response }) => {
        response.setHeader("retry-after", "120");
        if (isRpc) sendJson(response, { id, error: { code: -32029, message: "Slow down" } }, status);
        else response.writeHead(status).end();
      },
    },
  });
  const { api, url } = await toolyard({ servers: { busy: { url: busy.url } } });

  for (const [args, status, code] of [
    [{ status: 429 }, 429, "rate_limited"],
    [{ status: 503 }, 503, "unavailable"],
    [{ status: 429, isRpc: true }, 502, "server_error"],
  ]) {
    const reply = await api("POST", "/tools/busy__echo/call", { arguments: args });
    expect([reply.status, reply.body.code, reply.headers.get("retry-after")]).toEqual([status, code, "120"]);
  }
  for (const era of ["legacy", "modern"]) {
    const wire = await openWire(era, `${url}/mcp`);
    const params = { name: "busy__echo", arguments: { status: 429 } };
    const { status, headers } = await wire.post({ id: 1, method: "tools/call", params });
    expect([status, headers.get("retry-after")]).toEqual([200, "120"]);
    const result = await wire.call(params.name, params.arguments);
    expect([textOf(result), result._meta["toolyard/retryAfter"]]).toEqual([
      expect.stringContaining("Try again in 120 s"),
      120,
    ]);
  }
  expect([busy.accepted("tools/call").length, busy.accepted("ping").length]).toEqual([7, 0]);
});

test("discovery comes back when a busy server has asked it to, and no sooner", async () => {
  const backend = await serveRawHttp();
  const refusedAt = [];
  const front = await inFrontOf(backend, (_request, response) => {
    if (Date.now() > (refusedAt[0] ?? Date.now()) + 2900) return false;
    refusedAt.push(Date.now());
    return response.writeHead(429, { "retry-after": "3" }).end();
  });
  const { server, gateways } = await toolyard({ servers: { busy: { url: front.url } } });

  await expect.poll(async () => (await server("busy")).state).toBe("ready");
  expect(refusedAt.length).toBeLessThanOrEqual(gateways.length);
});

test("a balancer's cookie goes back on the connection that got it, and on no other", async () => {
  const machines = [await serveRawHttp(), await serveRawHttp()];
  const cookies = [];
  let turn = 0;
  const fronts = await Promise.all(machines.map((machine) => inFrontOf(machine, () => false)));
  const balancer = await listen((request, response) => {
    const { cookie, "mcp-session-id": session } = request.headers;
    if (session) cookies.push([session, cookie]);
    const [, pinned] = /route=(\d+)/.exec(cookie) ?? [];
    const route = pinned ?? turn++;
    if (!pinned)
      response.setHeader("set-cookie", [`route=${route}; Path=/; HttpOnly`, "other=1; Path=/elsewhere"]);
    fronts[route % 2].server.emit("request", request, response);
  });
  const { url } = await toolyard({
    servers: { sticky: { url: balancer.url, headers: { Cookie: "own=1" } } },
  });

  for (const wire of [await openWire("legacy", `${url}/mcp`), await openWire("legacy", `${url}/mcp`)])
    for (const n of [1, 2]) expect(textOf(await wire.call("sticky__echo", { n }))).toBe(`{"n":${n}}`);

  const bySession = new Map(cookies);
  expect(cookies.filter(([session, cookie]) => cookie !== bySession.get(session))).toEqual([]);
  expect(new Set(bySession.values()).size).toBe(bySession.size);
  for (const cookie of bySession.values()) expect(cookie).toMatch(/^own=1; route=\d+$/);
});

test("a cookie that one call gets on a shared connection is not sent with the next", async () => {
  const backend = await serveRawHttp();
  const front = await inFrontOf(backend, (_request, response, { method }) => {
    if (method === "initialize" || method === "tools/call")
      response.setHeader("set-cookie", `${method[0]}=1`);
  });
  const { call } = await toolyard({
    servers: { s: { url: front.url, isolation: "shared" } },
    cluster: { gateways: 1 },
  });

  await call("s__echo");
  await call("s__echo");

  expect(front.requests.at(-1).headers.cookie).toBe("i=1");
});

test("a legacy server that ignores server/discover, or refuses only that, is sent initialize", async () => {
  const backend = await serveRawHttp();
  const answers = {
    silent: () => {},
    401: (response) => response.writeHead(401).end(),
    403: (response) => response.writeHead(403).end(),
  };
  const servers = {};
  for (const [name, answer] of Object.entries(answers)) {
    const { url } = await inFrontOf(
      backend,
      (_request, response, { method }) => method === "server/discover" && (answer(response) ?? true),
    );
    servers[`key${name}`] = { url, headers: { Authorization: "Bearer good" } };
    servers[`open${name}`] = { url };
  }
  const refusing = await listen((_request, response) => response.writeHead(401).end());
  const bad = { url: refusing.url, headers: { Authorization: "Bearer bad" } };
  const { call, server } = await toolyard({ servers: { ...servers, bad } });

  for (const name of Object.keys(servers)) expect(textOf(await call(`${name}__echo`, {})), name).toBe("{}");
  expect((await server("bad")).error).toContain("Check the credentials");
});

test("a reply counts when its id comes back as text, or after a wrapper's unfinished line", async () => {
  const quoting = await serveRawHttp({
    send: (response, message) => sendJson(response, { ...message, id: String(message.id) }),
  });
  const { command, args } = fixture("plain");
  const wrapped = (printed) => ({
    command: "sh",
    args: ["-c", `printf '${printed}'; exec "$0" "$@"`, command, ...args],
  });
  const servers = {
    quoting: { url: quoting.url },
    wrapped: wrapped("Starting {v1}... "),
    chatty: fixture("chatty"),
  };
  const { call } = await toolyard({ servers });

  for (const name of Object.keys(servers))
    expect(textOf(await call(`${name}__echo`, { a: 1 })), name).toBe('{"a":1}');
  expect(textOf(await call("chatty__logged"))).toBe("the real one");
});

test("a null that stands for an unset field is absent, from a server and from a client", async () => {
  const block = { type: "text", text: "hi", annotations: null, _meta: null, own: null };
  const result = { content: [block], structuredContent: null, isError: null, _meta: null };
  const nulls = await serveRawHttp({ methods: { "tools/call": () => result } });
  const { url, call } = await toolyard({ servers: { nulls: { url: nulls.url } } });
  const clean = { content: [{ type: "text", text: "hi", own: null }] };
  const wire = await openWire("legacy", `${url}/mcp`);

  expect(await call("nulls__echo")).toEqual(clean);
  expect(await wire.result("tools/call", { name: "nulls__echo", arguments: null, _meta: null })).toEqual(
    clean,
  );
  expect(textOf(await (await client("SDK 1", `${url}/mcp`)).callTool({ name: "nulls__echo" }))).toBe("hi");
  expect((await wire.result("tools/list", null)).tools).toHaveLength(1);
  expect((await wire.result("tools/list", { cursor: null })).tools).toHaveLength(1);
  expect((await wire.post({ method: "notifications/initialized", params: null })).status).toBe(202);
  await wire.call("nulls__echo", { kept: null });
  expect(nulls.accepted("tools/call").at(-1).params.arguments).toEqual({ kept: null });
});

test("after a restart that answers the old session with 503, the next call shakes hands again", async () => {
  const backend = await serveRawHttp({ refuse: (response) => response.writeHead(503).end() });
  let isAway = false;
  const front = await inFrontOf(backend, (_request, response) => isAway && response.writeHead(503).end());
  const { call } = await toolyard({
    servers: { s: { url: front.url, isolation: "shared" } },
    cluster: { gateways: 1 },
  });
  async function sessionOfCall() {
    expect(textOf(await call("s__echo"))).toBe("{}");
    return front.requests.at(-1).headers["mcp-session-id"];
  }
  const first = await sessionOfCall();

  // A server that is only away keeps its session.
  isAway = true;
  expect((await call("s__echo")).code).toBe("outcome_unknown");
  isAway = false;
  expect(await sessionOfCall()).toBe(first);

  backend.sessions.clear();
  expect((await call("s__echo")).code).toBe("outcome_unknown");
  expect(await sessionOfCall()).not.toBe(first);
  expect(backend.accepted("tools/call")).toHaveLength(3);
});

test("a redirect within the origin is followed unless the request may have run, and any other is named", async () => {
  const backend = await serveRawHttp();
  const redirecting = async (status, location) => {
    const intercept = (request, response) =>
      request.url === "/mcp" && response.writeHead(status, { location }).end();
    return { url: (await inFrontOf(backend, intercept)).url };
  };
  const servers = {
    moved: await redirecting(301, "/mcp/"),
    found: await redirecting(302, "/mcp/"),
    login: await redirecting(302, "/login?key=hidden"),
    away: await redirecting(301, `${backend.url}/v2`),
  };
  const { call, server } = await toolyard({ servers });

  for (const name of ["moved", "found"]) expect(textOf(await call(`${name}__echo`))).toBe("{}");
  expect((await server("login")).error).toMatch(/HTTP 302: it points to http:\S+\/login\. /);
  expect((await server("away")).error).toContain(`another origin, ${backend.url}/v2.`);
});

test("tools do not wait for a list of resources, which is shown when it comes", async () => {
  const { promise: released, resolve: release } = deferred();
  const capabilities = { tools: {}, resources: {} };
  let tools = toolsNamed("echo");
  const slow = await serveRawHttp({
    methods: {
      initialize: ({ protocolVersion }) => ({
        protocolVersion,
        capabilities,
        serverInfo: { name: "slow", version: "1" },
      }),
      "tools/list": () => ({ tools }),
      "tools/call": () => text("ran"),
      "resources/list": () => released.then(() => ({ resources: [{ uri: "x://late", name: "late" }] })),
      "resources/templates/list": () => ({ resourceTemplates: [] }),
    },
  });
  // With this timeout, a test that waited for the list would itself time out.
  const settings = { discovery_timeout: 600 };
  const { api, call, server, toolNames, url } = await toolyard({
    servers: { slow: { url: slow.url } },
    settings,
    cluster: { gateways: 1 },
  });

  expect(textOf(await call("slow__echo"))).toBe("ran");
  expect((await server("slow")).warnings).toEqual(['Server "slow" is slow to answer resources/list.']);

  // A change to the tools is not held up by the patient second attempt either.
  await expect.poll(() => slow.accepted("resources/list").length).toBe(2);
  tools = toolsNamed("echo", "added");
  await api("POST", "/servers/slow/refresh");
  expect(await toolNames()).toEqual(["slow__echo", "slow__added"]);

  await expect.poll(() => slow.accepted("resources/list").length).toBe(4);
  release();
  const wire = await openWire("modern", `${url}/mcp`);
  await expect.poll(async () => (await wire.result("resources/list")).resources).toHaveLength(1);
  expect((await server("slow")).warnings).toEqual([]);
});
