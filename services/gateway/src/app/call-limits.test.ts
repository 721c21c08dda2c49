import { EventEmitter, once } from "node:events";
import { json } from "node:stream/consumers";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { parseServer } from "@toolyard/config";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../libs/store/src/scratch.fixture.ts";
import { stopClock, stopDate } from "../../../../test/fixtures/clock.mjs";
import { CLIENT_TOKEN, inProcessGateway, refusal } from "../../../../test/fixtures/gateway.mjs";
import { listen } from "../../../../test/fixtures/loopback.mjs";
import { openWire } from "../../../../test/support/wire.mjs";
import { AcceptedDefinitions } from "../core/servers/state/accepted-definitions.ts";

const namesOf = (length, from = 0) => Array.from({ length }, (_, at) => `t${from + at}`);

/** A server whose tools return their arguments. It holds back its answers to the method `holds`. */
async function serveTools(count, holds) {
  const held = new EventEmitter();
  const tools = namesOf(count).map((name) => ({ name, inputSchema: { type: "object" } }));
  const { url } = await listen(async (request, response) => {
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
  return { url, nextHeld: async () => (await once(held, "request"))[0] };
}

/** A gateway whose servers all have the same tools. */
async function gatewayWith({ servers = ["s"], tools = 1, holds, settings } = {}) {
  const { url, nextHeld } = await serveTools(tools, holds);
  const gateway = await inProcessGateway({
    servers: Object.fromEntries(servers.map((name) => [name, { url, isolation: "shared" }])),
    settings,
  });
  return {
    ...gateway,
    nextHeld,
    call: (args = {}) => gateway.api("POST", "/tools/s__t0/call", { arguments: args }),
    wire: async (query = "") =>
      openWire("legacy", `${await gateway.listen()}/mcp${query}`, { token: CLIENT_TOKEN }),
  };
}

test("a run may have 100 calls", async () => {
  const { api } = await gatewayWith();
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const run = (count) => api("POST", "/servers/s/run", { calls: Array(count).fill({ tool: "t0" }) });

  expect((await run(100)).body.results).toEqual(Array(100).fill({ content: [] }));
  expect(warn).not.toHaveBeenCalled();
  expect(await run(101)).toMatchObject(refusal(400, "100"));
});

test("a search may have a query of 2,000 characters, and 100 results or names, at either door", async () => {
  const { api, wire } = await gatewayWith({ tools: 101 });
  const client = await wire();
  const queryOf = (length) => "t7".padEnd(length, "!");
  const found = async (args) => (await client.call("tool_search", args)).structuredContent.tools;
  const failure = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] });

  expect((await api("GET", `/tools/search?q=${queryOf(2000)}`)).body.tools).toMatchObject([
    { name: "s__t7" },
  ]);
  expect(await api("GET", `/tools/search?q=${queryOf(2001)}`)).toMatchObject(refusal(400, "2000"));
  expect((await api("GET", "/tools/search?q=&limit=100")).body.tools).toHaveLength(100);
  expect(await api("GET", "/tools/search?q=&limit=101")).toMatchObject(refusal(400, "100"));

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
  await api("GET", "/tools");
  const uris = namesOf(101).map((name) => `note://${name}`);

  const { body } = await call({ content: uris.map((uri) => ({ type: "resource_link", name: "n", uri })) });

  expect(body.content.map(({ uri }) => uri)).toEqual([...uris.slice(0, 100), "toolyard://s/note://t100"]);
});

test("the audit log keeps 500 characters of what was called", async () => {
  const { api } = await gatewayWith();
  const names = ["a".repeat(500), "b".repeat(501)];

  for (const name of names) await api("POST", `/tools/${name}/call`, {});

  const subjects = async () => (await api("GET", "/audit")).body.entries.map(({ subject }) => subject).sort();
  await expect.poll(subjects).toEqual([names[0], "b".repeat(500)]);
});

test("50 versions of a tool that differs by person stay accepted", async () => {
  const pins = new AcceptedDefinitions(scratchStore());
  const server = parseServer("s", { command: "tool", pin_definitions: true }).config;
  async function heldAfterShowing(person) {
    await pins.recordListed({ ...server, credentials: { holder: person } }, [
      { name: "t", description: person },
    ]);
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
  await api("POST", "/users", { name: "ada" });
  const { token } = (await api("POST", "/tokens", { user: "ada" })).body;
  const call = () => api("POST", "/tools/s__t0/call", {}, token);
  stopDate();

  expect([(await call()).status, (await call()).status]).toEqual([200, 200]);
  vi.advanceTimersByTime(59_999);
  expect(await call()).toMatchObject({
    status: 429,
    body: { detail: expect.stringContaining("2 calls in 60 s"), retryAfter: 1 },
  });
  vi.advanceTimersByTime(1);
  expect((await call()).status).toBe(200);
});

test("a legacy session lasts 3,600 s unused", async () => {
  const { wire } = await gatewayWith();
  stopDate();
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
  ["a call", "tools/call", 60_000, refusal(504, "timed out after 60 s")],
  ["a server's list", "tools/list", 29_999, { status: 200 }],
  ["a server's list", "tools/list", 30_000, refusal(503, "within 30 s (discovery_timeout)")],
])("%s has its default time: %s held for %d ms", async (_what, holds, ms, outcome) => {
  const { call, nextHeld } = await gatewayWith({ holds });
  stopClock(["setTimeout", "clearTimeout"]);
  const calling = call();
  const answer = await nextHeld();

  vi.advanceTimersByTime(ms);
  await setImmediate();
  answer();

  expect(await calling).toMatchObject(outcome);
});

test("at shutdown, calls have 25 s to end", async () => {
  const defaults = { drain_timeout: undefined };
  const { call, nextHeld, close } = await gatewayWith({ holds: "tools/call", settings: defaults });
  const prompt = call();
  const answer = await nextHeld();
  const late = call();
  await nextHeld();
  stopDate();
  const closing = close();

  vi.advanceTimersByTime(24_999);
  // The gateway looks at the clock every 25 ms, so its timer is due before this one.
  await sleep(30);
  answer();
  expect(await prompt).toMatchObject({ status: 200 });

  vi.advanceTimersByTime(1);
  expect(await late).toMatchObject({ body: { code: "interrupted" } });
  await closing;
});
