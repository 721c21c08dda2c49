import { EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { parseServer, readSettings } from "@toolyard/config";
import { openSqliteStore } from "@toolyard/store";
import { createLogger, Metrics } from "@toolyard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../../../test/fixtures/scratch.mjs";
import { listenOnLoopback } from "../../../../test/support/loopback.mjs";
import { openWire } from "../../../../test/support/wire.mjs";
import { openGateway } from "../gateway.ts";
import { DefinitionPins } from "../servers/definition-pins.ts";

const namesOf = (length, from = 0) => Array.from({ length }, (_, at) => `t${from + at}`);

function fake(...toFake) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

/** A server whose tools return their arguments. It holds back its answers to the method `holds`. */
async function serveTools(count, holds) {
  const held = new EventEmitter();
  const tools = namesOf(count).map((name) => ({ name, inputSchema: { type: "object" } }));
  const { url, close } = await listenOnLoopback(async (request, response) => {
    const { id, method, params } = await json(request);
    const results = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {}, resources: {} } },
      "tools/list": { tools },
      "resources/list": { resources: [] },
      "resources/templates/list": { resourceTemplates: [] },
      "tools/call": { content: [], ...params?.arguments },
    };
    if (!results[method]) return response.writeHead(202).end();
    const answer = () => response.end(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
    if (method === holds) held.emit("request", answer);
    else answer();
  });
  onTestFinished(close);
  return { url, nextHeld: async () => (await once(held, "request"))[0] };
}

/** A gateway in this process, where its clock can be faked. Its servers all have the same tools. */
async function gatewayWith({ servers = ["s"], tools = 1, holds, settings = {} } = {}) {
  const path = scratch();
  const { url, nextHeld } = await serveTools(tools, holds);
  const mcpServers = Object.fromEntries(servers.map((name) => [name, { url, isolation: "shared" }]));
  writeFileSync(path("mcp.json"), JSON.stringify({ mcpServers }));
  writeFileSync(path("config.yaml"), JSON.stringify({ serve: { port: 0 }, ...settings }));
  const gateway = await openGateway({
    ...(await readSettings(path("config.yaml"), {})),
    identity: { name: "test", version: "1" },
    serversFile: path("mcp.json"),
    dataDir: path("data"),
    cwd: path(""),
    env: {},
    tokens: {},
    longLived: false,
    log: createLogger("silent", false),
    metrics: new Metrics(),
  });
  let closing: Promise<void> | undefined;
  function close(hurry) {
    closing ??= gateway.close(hurry);
    return closing;
  }
  onTestFinished(() => {
    vi.useRealTimers();
    return close(AbortSignal.abort());
  });

  async function api(route, body, token = gateway.tokens.admin.value) {
    const request = new Request(`http://localhost/api/v1${route}`, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: { host: "localhost", authorization: `Bearer ${token}`, "content-type": "application/json" },
    });
    const response = await gateway.fetch(request);
    return { status: response.status, ...(await response.json()) };
  }
  async function wire(query = "") {
    return openWire("legacy", `${await gateway.listen()}/mcp${query}`, {
      token: gateway.tokens.client.value,
    });
  }
  return { api, wire, nextHeld, close, call: (args = {}) => api("/tools/s__t0/call", { arguments: args }) };
}

const refused = (status, words) => ({ status, detail: expect.stringContaining(words) });

test("a run may have 100 calls", async () => {
  const { api } = await gatewayWith();
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const run = (count) => api("/servers/s/run", { calls: Array(count).fill({ tool: "t0" }) });

  expect((await run(100)).results).toEqual(Array(100).fill({ content: [] }));
  expect(warn).not.toHaveBeenCalled();
  expect(await run(101)).toMatchObject(refused(400, "100"));
});

test("a search may have a query of 2,000 characters, and 100 results or names, at either door", async () => {
  const { api, wire } = await gatewayWith({ tools: 101 });
  const client = await wire();
  const queryOf = (length) => "t7".padEnd(length, "!");
  const found = async (args) => (await client.call("tool_search", args)).structuredContent.tools;
  const failure = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] });

  expect((await api(`/tools/search?q=${queryOf(2000)}`)).tools).toMatchObject([{ name: "s__t7" }]);
  expect(await api(`/tools/search?q=${queryOf(2001)}`)).toMatchObject(refused(400, "2000"));
  expect((await api("/tools/search?q=&limit=100")).tools).toHaveLength(100);
  expect(await api("/tools/search?q=&limit=101")).toMatchObject(refused(400, "100"));

  expect(await found({ query: queryOf(2000) })).toMatchObject([{ name: "s__t7" }]);
  expect(await client.call("tool_search", { query: queryOf(2001) })).toMatchObject(failure("2000"));
  expect(await found({ server: "s", limit: 100 })).toHaveLength(100);
  expect(await client.call("tool_search", { server: "s", limit: 101 })).toMatchObject(failure("100"));
  expect(await found({ server: "s", names: namesOf(100) })).toHaveLength(100);
  expect(await client.call("tool_search", { names: namesOf(101) })).toMatchObject(failure("100"));
});

test.each([
  [24, "s__t0"],
  [25, "tool_search"],
])("24 tools are listed, and more are deferred: with %d the list starts with %s", async (tools, first) => {
  const client = await (await gatewayWith({ tools })).wire();

  expect((await client.tools())[0].name).toBe(first);
});

test("a working set holds 300 tools", async () => {
  const client = await (await gatewayWith({ tools: 301 })).wire();
  const load = (names) => client.call("tool_search", { server: "s", names });
  const listed = async () => (await client.tools()).flatMap(({ name }) => name.split("s__")[1] ?? []);

  for (const from of [0, 100, 200]) await load(namesOf(100, from));
  expect(await listed()).toEqual(namesOf(300));

  await load(["t300"]);
  expect(await listed()).toEqual(namesOf(300, 1));
});

test.each([
  [1000, undefined],
  [1001, expect.any(String)],
])("a page holds 1,000 entries, of a list of %d", async (tools, nextCursor) => {
  const client = await (await gatewayWith({ tools })).wire("?discovery=eager");

  const page = await client.result("tools/list");

  expect([page.tools.length, page.nextCursor]).toEqual([1000, nextCursor]);
});

test("100 links of a result keep their spelling, and further ones name their server", async () => {
  const { api, call } = await gatewayWith({ servers: ["s", "other"] });
  await api("/tools");
  const uris = namesOf(101).map((name) => `note://${name}`);

  const { content } = await call({ content: uris.map((uri) => ({ type: "resource_link", name: "n", uri })) });

  expect(content.map(({ uri }) => uri)).toEqual([...uris.slice(0, 100), "toolyard://s/note://t100"]);
});

test("the audit log keeps 500 characters of what was called", async () => {
  const { api } = await gatewayWith();
  const names = ["a".repeat(500), "b".repeat(501)];

  for (const name of names) await api(`/tools/${name}/call`, {});

  const subjects = async () => (await api("/audit")).entries.map(({ subject }) => subject).sort();
  await expect.poll(subjects).toEqual([names[0], "b".repeat(500)]);
});

test("50 versions of a tool that differs by person stay accepted", async () => {
  const store = openSqliteStore(scratch()("state.db"), console.error);
  onTestFinished(() => store.close());
  const pins = new DefinitionPins(store);
  const server = parseServer("s", { command: "tool", pin_definitions: true }).config;
  async function heldAfterShowing(person) {
    await pins.see({ ...server, credentials: { holder: person } }, [{ name: "t", description: person }]);
    return (await pins.heldOf(server)).map(({ id }) => id);
  }
  const accept = async (person) => pins.accept(server, await heldAfterShowing(person));

  for (const person of namesOf(50)) await accept(person);
  expect(await heldAfterShowing("t0")).toEqual([]);

  await accept("t50");
  expect(await heldAfterShowing("t1")).toEqual([]);
  expect(await heldAfterShowing("t0")).toHaveLength(1);
});

test("a rate limit allows its calls in a window, which is 60 s by default", async () => {
  const { api } = await gatewayWith({ settings: { profiles: { default: { rate_limit: { calls: 2 } } } } });
  await api("/users", { name: "ada" });
  const { token } = await api("/tokens", { user: "ada" });
  const call = () => api("/tools/s__t0/call", {}, token);
  fake("Date");

  expect([(await call()).status, (await call()).status]).toEqual([200, 200]);
  vi.advanceTimersByTime(59_999);
  expect(await call()).toMatchObject({ ...refused(429, "2 calls in 60 s"), retryAfter: 1 });
  vi.advanceTimersByTime(1);
  expect((await call()).status).toBe(200);
});

test("a legacy session lasts 3,600 s unused", async () => {
  const { wire } = await gatewayWith();
  fake("Date");
  const client = await wire();
  // Each is opened and then left alone, since any use would start its time again.
  async function open() {
    const response = await client.post({ id: 1, method: "initialize", params: {} });
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  }
  const ping = async (headers) => (await client.post({ id: 1, method: "ping" }, { headers })).status;
  const [prompt, late] = [await open(), await open()];

  vi.advanceTimersByTime(3_599_999);
  expect(await ping(prompt)).toBe(200);
  vi.advanceTimersByTime(1);
  expect(await ping(late)).toBe(404);
});

test.each([
  ["a call", "tools/call", 59_999, { status: 200 }],
  ["a call", "tools/call", 60_000, refused(504, "timed out after 60 s")],
  ["a server's list", "tools/list", 29_999, { status: 200 }],
  ["a server's list", "tools/list", 30_000, refused(503, "within 30 s (discovery_timeout)")],
])("%s has its default time: %s held for %d ms", async (_what, holds, ms, outcome) => {
  const { call, nextHeld } = await gatewayWith({ holds });
  fake("setTimeout", "clearTimeout");
  const calling = call();
  const answer = await nextHeld();

  vi.advanceTimersByTime(ms);
  await setImmediate();
  answer();

  expect(await calling).toMatchObject(outcome);
});

test("at shutdown, calls have 25 s to end", async () => {
  const { call, nextHeld, close } = await gatewayWith({ holds: "tools/call" });
  const prompt = call();
  const answer = await nextHeld();
  const late = call();
  await nextHeld();
  fake("Date");
  const closing = close();

  vi.advanceTimersByTime(24_999);
  // The gateway looks at the clock every 25 ms, so its timer is due before this one.
  await sleep(30);
  answer();
  expect(await prompt).toMatchObject({ status: 200 });

  vi.advanceTimersByTime(1);
  expect(await late).toMatchObject({ code: "interrupted" });
  await closing;
});
