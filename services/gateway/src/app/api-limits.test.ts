import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { HUB_HEADER, keepDialling, PROTOCOL, parseHubHeader, referralResult, Tunnel } from "@toolyard/tunnel";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { scratchStore } from "../../../../libs/store/src/scratch.fixture.ts";
import { call, serveChatModels } from "../../../../test/fixtures/chat-models/serve.mjs";
import { aroundDeadline, stopClock, stopDate } from "../../../../test/fixtures/clock.mjs";
import { ADMIN_TOKEN, inProcessGateway, refusal } from "../../../../test/fixtures/gateway.mjs";
import { requestArrivedAt, serveTools, toolServer } from "../../../../test/fixtures/held.mjs";
import { listen } from "../../../../test/fixtures/loopback.mjs";
import { startRegistry } from "../../../../test/fixtures/registry.mjs";
import { SharedList } from "../core/servers/loading/shared-list.ts";
import { AcceptedDefinitions } from "../core/servers/state/accepted-definitions.ts";
import { PersonalServers } from "../core/servers/state/personal-servers.ts";
import { ChatService } from "../features/chat/chat-service.ts";
import { NodeStore } from "../features/nodes/node-store.ts";

// These share a file because loading the gateway costs more than most of them.

const many = (length, make) => Array.from({ length }, (_, index) => make(`old${index}`));
const HOUR = 3_600_000;

async function withTools(settings) {
  const server = await serveTools();
  return { server, ...(await inProcessGateway({ servers: { s: { url: server.url } }, settings })) };
}

test.each([
  ["/audit?limit", 1000],
  ["/audit/summary?hours", 366 * 24],
  ["/jobs?limit", 1000],
  ["/approvals?limit", 200],
])("%s may be %d", async (query, most) => {
  const { api } = await inProcessGateway();

  expect((await api("GET", `${query}=${most}`)).status).toBe(200);
  expect(await api("GET", `${query}=${most + 1}`)).toEqual(refusal(400, `<=${most}`));
});

test("a page of the audit log looks through 200,000 entries, and the next goes on from there", async () => {
  const { api, store } = await inProcessGateway();
  const at = Date.now();
  const add = (length, user) =>
    store.append("audit", JSON.stringify({ at, entries: Array(length).fill({ time: at, user }) }), HOUR);
  const page = async (query = "") => (await api("GET", `/audit?user=ada${query}`)).body;
  const found = { entries: [expect.objectContaining({ user: "ada" })] };
  await add(1, "ada");
  await add(199_999);
  expect(await page()).toEqual(found);

  await add(1);

  const { entries, next } = await page();
  expect([entries, await page(`&after=${next}`)]).toEqual([[], found]);
});

describe("people", () => {
  test("a user's or a secret's name has 128 characters, and a token's label 200", async () => {
    const { api } = await inProcessGateway();

    for (const [most, status, send] of [
      [128, 201, (name) => api("POST", "/users", { name })],
      [128, 204, (name) => api("PUT", `/secrets/${name}`, { value: "x" })],
      [200, 201, (label) => api("POST", "/tokens", { label })],
    ]) {
      expect((await send("x".repeat(most))).status).toBe(status);
      expect(await send("x".repeat(most + 1))).toEqual(refusal(400, `${most} `));
    }
  });

  test("a token may last 36,500 days", async () => {
    const { api } = await inProcessGateway();
    const expiresIn = 36_500 * 86_400;
    const pass = stopDate();

    expect(await api("POST", "/tokens", { expiresIn: expiresIn + 1 })).toEqual(
      refusal(400, `<=${expiresIn}`),
    );
    const { token } = (await api("POST", "/tokens", { expiresIn })).body;
    await pass(expiresIn * 1000 - 1);
    expect((await api("GET", "/me", undefined, token)).status).toBe(200);
    await pass(1);
    expect((await api("GET", "/me", undefined, token)).status).toBe(401);
  });

  test("a person has 300 pins, and so has everyone", async () => {
    const { api, store } = await withTools();
    const pins = JSON.stringify(many(299, (name) => ({ server: "gone", originalName: name, name })));

    for (const [key, whose] of Object.entries({ "pins:admin": "me", pins: "everyone" })) {
      await store.set(key, pins);
      expect((await api("PUT", `/pins/s__work?for=${whose}`)).status).toBe(200);
      expect(await api("PUT", `/pins/s__wait?for=${whose}`)).toEqual(refusal(409, "300 tools"));
    }
  });

  test("there are 10,000 users, and 500 profiles besides those of the settings", async () => {
    const { api, store } = await inProcessGateway({ settings: { profiles: { fixed: {} } } });
    const rules = { source: "api", allow: [], deny: [], pins: [] };
    await store.set("users", JSON.stringify(many(9999, (name) => ({ id: name, name, role: "member" }))));
    await store.set("profiles", JSON.stringify(many(499, (name) => ({ name, ...rules }))));

    expect((await api("POST", "/users", { name: "last" })).status).toBe(201);
    expect(await api("POST", "/users", { name: "more" })).toEqual(refusal(409, "10000 users"));
    expect((await api("PUT", "/profiles/last", {})).status).toBe(200);
    expect(await api("PUT", "/profiles/more", {})).toEqual(refusal(409, "500 profiles"));
    expect((await api("PUT", "/profiles/last", { deny: ["*"] })).status).toBe(200);
  });

  test("a person has 100 tokens, however many they ask for at once", async () => {
    const { api, store } = await inProcessGateway();
    for (const token of many(99, (id) => ({ id, owner: "admin" })))
      await store.set(`token:${token.id}`, JSON.stringify(token));

    const replies = await Promise.all(many(3, () => api("POST", "/tokens", {})));

    expect(replies.filter(({ status }) => status !== 201)).toEqual(many(2, () => refusal(409, "100 tokens")));
    expect((await api("POST", "/tokens", { service: "another" })).status).toBe(201);
  });

  test("a person has 100 secrets, of 16,384 characters", async () => {
    const { api, vault } = await inProcessGateway();
    const put = (name, length) => api("PUT", `/secrets/${name}`, { value: "x".repeat(length) });
    await vault.write(
      "secrets:admin",
      many(99, (name) => ({ name, value: "x", revision: name })),
    );

    expect(await put("LAST", 16_385)).toEqual(refusal(400, "16384 characters"));
    expect((await put("LAST", 16_384)).status).toBe(204);
    expect(await put("MORE", 1)).toEqual(refusal(409, "100 secrets"));
    expect((await put("LAST", 1)).status).toBe(204);
  });

  function signInAt(origin) {
    const form = { method: "POST", body: new URLSearchParams({ token: ADMIN_TOKEN }) };
    return fetch(`${origin}/sign-in`, { ...form, headers: { origin }, redirect: "manual" });
  }

  test("a browser's session lasts 12 hours, however much it is used", async () => {
    const origin = await (await inProcessGateway()).listen();
    const pass = stopDate();
    const [cookie, ...attributes] = (await signInAt(origin)).headers.get("set-cookie").split("; ");
    const status = async () => (await fetch(`${origin}/api/v1/me`, { headers: { cookie } })).status;

    expect(attributes).toContain("Max-Age=43200");
    await pass(12 * HOUR - 1);
    expect(await status()).toBe(200);
    await pass(1);
    expect(await status()).toBe(401);
  });

  test("a token signs 1,000 browsers in within 12 hours", async () => {
    const { listen, store } = await inProcessGateway();
    const origin = await listen();
    const pass = stopDate();
    async function signIn() {
      const reply = await signInAt(origin);
      return [reply.status, await reply.text()];
    }
    await signIn();
    for (let count = 1; count < 999; count++) await store.increment("browsers-opened:admin", 1);

    expect(await signIn()).toEqual([303, ""]);
    await pass(12 * HOUR - 1);
    expect(await signIn()).toEqual([429, expect.stringContaining("1000 sign-ins in 12 hours")]);
    await pass(1);
    expect(await signIn()).toEqual([303, ""]);
  });
});

describe("jobs", () => {
  const submit = (api, args = {}) => api("POST", "/jobs", { tool: "s__wait", arguments: args });
  const othersJob = (bytes) => JSON.stringify({ holder: "", site: "elsewhere", bytes });

  test("unfinished ones have 256 MiB of arguments", async () => {
    const { api, store } = await withTools();
    await store.set("job-open:large", othersJob(256 * 2 ** 20 - '{"a":""}'.length));

    expect(await submit(api, { a: "x" })).toEqual(refusal(429, "256 MiB"));
    expect((await submit(api, { a: "" })).status).toBe(202);
  });

  test("a person submits 50,000 within job_retention, and their refused ones take no room", async () => {
    const { api, member, store, listen } = await withTools({ profiles: { default: {} } });
    const ada = await member("ada");
    await store.set("job-open:large", othersJob(256 * 2 ** 20 - 2 * "{}".length));
    await store.set("jobs-submitted:admin", "49999");
    // No sweep corrects the backlog meanwhile.
    stopClock(["setInterval"]);
    await listen();

    expect((await submit(api)).status).toBe(202);
    expect(await submit(api)).toEqual(refusal(429, "50000 jobs within job_retention"));
    expect((await submit(ada)).status).toBe(202);
  });

  test("an idempotency key has 255 characters", async () => {
    const { api } = await withTools();
    const keyed = (length) =>
      api("POST", "/jobs", { tool: "s__work" }, ADMIN_TOKEN, { "idempotency-key": "k".repeat(length) });

    expect((await keyed(255)).status).toBe(202);
    expect(await keyed(256)).toEqual(refusal(400, "255 characters"));
  });

  /** A gateway that runs jobs, on a stopped clock. It looks at a job every 2 s, which `pass` leaps over. */
  async function running(definition) {
    const server = await serveTools();
    const { api, listen } = await inProcessGateway({ servers: { s: { url: server.url, ...definition } } });
    stopClock();
    await listen();
    async function ended(id) {
      for (;;) {
        const { body } = await api("GET", `/jobs/${id}`);
        if (body.endedAt) return body;
        await sleep(5);
      }
    }
    return { api, server, ended, pass: (ms) => vi.advanceTimersByTime(ms) };
  }

  test.each([
    [3600, {}],
    [3601, { timeout: 3601 }],
  ])(
    "one runs for %d s on a server with %j, and is kept for a day after its end",
    async (seconds, definition) => {
      const { api, server, ended, pass } = await running(definition);
      const run = async () => ended((await submit(api)).body.id);

      const [early, late] = await aroundDeadline(seconds * 1000, pass, () => server.held(run));

      expect([early.status, late.problem.detail]).toEqual([
        "succeeded",
        expect.stringMatching(new RegExp(`${seconds} s.*job_timeout`)),
      ]);
      pass(24 * HOUR - 1);
      expect((await api("GET", `/jobs/${late.id}`)).status).toBe(200);
      pass(1);
      expect(await api("GET", `/jobs/${late.id}`)).toEqual(refusal(404, "job_retention"));
    },
  );

  test("one waits a day for its turn", async () => {
    const { api, server, ended, pass } = await running({ max_concurrency: 1, timeout: 7 * 86_400 });
    async function queueBehindACall() {
      const { answer } = await server.held(() => api("POST", "/tools/s__wait/call", {}));
      const { id } = (await api("POST", "/jobs", { tool: "s__work" })).body;
      return { outcome: ended(id), answer };
    }

    const [early, late] = await aroundDeadline(24 * HOUR, pass, queueBehindACall);

    expect([early.status, late.problem.detail]).toEqual([
      "succeeded",
      expect.stringContaining("86400 s (job_retention)"),
    ]);
  });
});

describe("approvals", () => {
  /** `start` makes a call, and resolves once it waits for approval. */
  async function marked() {
    const { api } = await withTools({ profiles: { marked: { approval: { "s/*": "prompt" } } } });
    const { token } = (await api("POST", "/tokens", { profile: "marked" })).body;
    return async function start() {
      const outcome = api("POST", "/tools/s__work/call", {}, token);
      for (;;) {
        await sleep(5);
        const [pending] = (await api("GET", "/approvals")).body.approvals;
        const decide = (verb, body) => api("POST", `/approvals/${pending.id}/${verb}`, body);
        if (pending) return { outcome, decide, answer: () => decide("approve", {}) };
      }
    };
  }

  test("a call waits 600 s for one", async () => {
    const start = await marked();

    expect(await aroundDeadline(600_000, stopClock(), start)).toEqual([
      { status: 200, body: expect.objectContaining({ content: [] }) },
      refusal(403, "expired"),
    ]);
  });

  test("a decision's reason has 1,000 characters", async () => {
    const start = await marked();
    const { outcome, decide } = await start();
    const reason = "x".repeat(1000);

    expect(await decide("deny", { reason: `${reason}x` })).toEqual(refusal(400, "1000 characters"));
    expect((await decide("deny", { reason })).status).toBe(200);
    expect(await outcome).toEqual(refusal(403, reason));
  });

  test("1,000 held tools are accepted at once", async () => {
    const server = await serveTools();
    const definition = { url: server.url, pin_definitions: true };
    const { api, store } = await inProcessGateway({ servers: { s: definition } });
    const { config } = parseServer("s", definition);
    const pins = new AcceptedDefinitions(store);
    server.tools = many(1001, (name) => ({ name, inputSchema: { type: "object" } }));
    await pins.recordListed(config, []);
    await pins.recordListed(config, server.tools);
    const held = async () => (await api("GET", "/servers/s/held")).body.held.map(({ id }) => id);
    const ids = await held();

    expect(await api("POST", "/servers/s/accept", { ids })).toEqual(refusal(400, "1000 items"));
    expect((await api("POST", "/servers/s/accept", { ids: ids.slice(0, 1000) })).status).toBe(204);
    expect(await held()).toEqual(ids.slice(1000));
  });
});

test("a search of the registry has 200 characters", async () => {
  const registry = await startRegistry([]);
  const { api } = await inProcessGateway({ settings: { registry: { url: registry.url } } });

  expect(await api("GET", `/registry?q=${"x".repeat(200)}`)).toEqual({ status: 200, body: { entries: [] } });
  expect(await api("GET", `/registry?q=${"x".repeat(201)}`)).toEqual(refusal(400, "200 characters"));
  expect(registry.requests).toHaveLength(1);
});

test("a gateway has 5,000 servers with personal credentials", async () => {
  const dispatcher = { whyCannotStart: () => undefined };
  const variants = new PersonalServers({
    dispatcher,
    store: scratchStore(),
    longLived: false,
    onChange() {},
  });
  const { config } = parseServer("s", { command: "server", env: { KEY: "${user:KEY}" } });
  const base = { entry: { name: "s", config } };
  const serverOf = (holder) => variants.of(base, config, { holder, revision: holder, secrets: {} }).server;

  expect(new Set(many(5000, (holder) => serverOf(holder).state))).toEqual(new Set(["idle"]));
  expect(serverOf("another")).toMatchObject({
    state: "skipped",
    error: expect.stringContaining("5000 servers"),
  });
  expect(serverOf("old0").state).toBe("idle");
});

describe("nodes", () => {
  /** A hub with the reverse node "box", whose program is `node`. It has yet to dial. */
  async function hubOf(node) {
    const hub = await inProcessGateway();
    const url = `${await hub.listen()}/tunnel/box`;
    const { token } = (await hub.api("POST", "/nodes", { id: "box" })).body;
    const server = createServer(node.handle);
    return { ...hub, url, token, onStream: (stream) => server.emit("connection", stream) };
  }

  async function mounted(node) {
    const { api, url, token, onStream } = await hubOf(node);
    const ready = deferred();
    onTestFinished(keepDialling({ url, token, onStream, onReady: ready.resolve, onFailure() {} }).close);
    await ready.promise;
    return { api, call: (tool, args) => api("POST", `/tools/box__${tool}/call`, { arguments: args }) };
  }

  test("a member has 20 nodes of their own, and there are 1,000 in all", async () => {
    const { api, member, vault, store, sealer, settings } = await inProcessGateway();
    const ada = await member("ada");
    await ada("POST", "/nodes", { id: "first" });
    const [first] = await vault.read("nodes");
    const copies = (length) => Array.from({ length }, (_, at) => ({ ...first, id: `n${at}`, key: `k${at}` }));
    await vault.write("nodes", copies(19));

    expect((await ada("POST", "/nodes", { id: "last" })).status).toBe(201);
    expect(await ada("POST", "/nodes", { id: "more" })).toEqual(refusal(409, "20 nodes"));
    expect((await api("POST", "/nodes", { id: "given", owner: "ada" })).status).toBe(201);

    const nodes = new NodeStore(new SharedList(store, sealer, "many"), settings);
    await vault.write("many", copies(999));
    await nodes.add(first, true);
    await expect(nodes.add(first, true)).rejects.toMatchObject({
      status: 409,
      message: expect.stringContaining("1000 nodes"),
    });
  });

  test("a node has 2 tunnels open, and opens 30 in a minute", async () => {
    const { url, token, onStream, store } = await hubOf(toolServer());
    const pass = stopDate();
    function dial() {
      const socket = new WebSocket(url, PROTOCOL, { headers: { authorization: `Bearer ${token}` } });
      return new Promise((resolve, reject) => {
        socket.on("error", reject).on("unexpected-response", (_request, reply) => resolve(json(reply)));
        socket.on("open", () => resolve(new Tunnel(socket, { onStream })));
      });
    }
    async function dialAndLeave() {
      const tunnel = await dial();
      await tunnel.ready;
      tunnel.announce("leaving");
      while ((await store.list("node-at:")).length > 0) await sleep(5);
      return tunnel;
    }

    const [oldest, second] = [await dialAndLeave(), await dialAndLeave()];
    expect([oldest.isOpen, second.isOpen]).toEqual([true, true]);
    await dialAndLeave();
    expect([(await oldest.ended).reason, second.isOpen]).toEqual([
      "the node has connected twice since",
      true,
    ]);

    const [{ key }] = await store.list("tunnels-opened:");
    for (let count = 3; count < 29; count++) await store.increment(key, 1);
    expect(await dial()).toBeInstanceOf(Tunnel);
    await pass(59_999);
    expect(await dial()).toMatchObject({
      status: 429,
      detail: expect.stringContaining("30 tunnels a minute"),
    });
    await pass(1);
    expect(await dial()).toBeInstanceOf(Tunnel);
  });

  test("a reverse node's message is bounded as a request's body is", async () => {
    // The envelope and an empty result are 2 levels deep, and have 7 objects, arrays and keys.
    const { call } = await mounted(
      toolServer(({ bytes, levels, parts }, { envelope }) => {
        const result = (more) => `{"content":[]${more}}`;
        if (bytes) return result(" ".repeat(bytes - envelope(result("")).length));
        if (levels) return result(`,"a":${"[".repeat(levels - 2)}${"]".repeat(levels - 2)}`);
        return result(',"a":0'.repeat(parts - 7));
      }),
    );

    for (const [what, most, words] of [
      ["bytes", 16 * 2 ** 20, "16 MiB"],
      ["levels", 200, "200 levels"],
      ["parts", 500_000, "500000 objects"],
    ]) {
      expect((await call("work", { [what]: most })).status).toBe(200);
      expect(await call("work", { [what]: most + 1 })).toEqual(refusal(502, words));
    }
  });

  test("a reverse node's list has 2 MiB, and past that the last good one stays", async () => {
    const node = toolServer();
    const { api } = await mounted(node);
    async function list(name, bytes) {
      const tools = (padding) => [{ name, inputSchema: { type: "object" }, padding }];
      node.tools = tools("x".repeat(bytes - JSON.stringify(tools("")).length));
      const { error } = (await api("POST", "/nodes/box/test")).body;
      return [error, (await api("GET", "/tools")).body.tools.map((tool) => tool.name)];
    }

    expect(await list("fits", 2 * 2 ** 20)).toEqual([undefined, ["box__fits"]]);
    expect(await list("over", 2 * 2 ** 20 + 1)).toEqual([expect.stringContaining("2 MiB"), ["box__fits"]]);
  });

  test("a call to a node has 600 s", async () => {
    const node = toolServer();
    const { call } = await mounted(node);

    const [early, late] = await aroundDeadline(600_000, stopClock(), () => node.held(() => call("wait")));

    expect([early.status, late]).toEqual([200, refusal(504, "600 s")]);
  });

  test("a call is sent with 50 approvals, and may not ask for another", async () => {
    let carried = 0;
    const { api, call } = await mounted(
      toolServer((_args, { headers }) => {
        const word = parseHubHeader(headers[HUB_HEADER]);
        carried = word.approved.length;
        return referralResult({ digest: `step${carried}`, why: "it is risky" }, word);
      }),
    );
    const replies = [];
    void call("work").then((outcome) => replies.push(outcome));

    while (replies.length === 0) {
      await sleep(5);
      for (const { id } of (await api("GET", "/approvals")).body.approvals)
        await api("POST", `/approvals/${id}/approve`, {});
    }

    expect([carried, ...replies]).toEqual([50, refusal(403, "more than 50")]);
  });

  test("32 sign-in callbacks pass through the hub at once, for 60 s each", async () => {
    const waiting = [];
    const node = await listen((request, response) =>
      request.url.includes("state=") ? waiting.push(response) : response.writeHead(503).end(),
    );
    const hub = await inProcessGateway({ settings: { nodes: { box: { url: node.url, token: "token" } } } });
    const url = `${await hub.listen()}/node/box/oauth/callback?state=s`;
    const callBack = () =>
      fetch(url).then(
        async (reply) => [reply.status, await reply.text()],
        () => "cut off",
      );
    const answer = (response) => response.end("done");

    const calls = Array.from({ length: 32 }, callBack);
    while (waiting.length < 32) await once(node.server, "request");
    expect(await callBack()).toEqual([429, expect.stringContaining("32 sign-ins")]);
    waiting.forEach(answer);
    expect(await Promise.all(calls)).toEqual(Array(32).fill([200, "done"]));

    expect(await aroundDeadline(60_000, stopClock(), () => requestArrivedAt(node, callBack, answer))).toEqual(
      [[200, "done"], "cut off"],
    );
  });
});

describe("chat", () => {
  /** `work` gives a result whose JSON has `length` characters, or one that says `text`. */
  async function chatting({ definition, settings } = {}) {
    const result = (text) => ({ content: [], text });
    const server = await serveTools(({ length, text }) =>
      text
        ? { content: [{ type: "text", text }] }
        : result("x".repeat(length - JSON.stringify(result("")).length)),
    );
    const models = await serveChatModels();
    const gateway = await inProcessGateway({
      servers: { s: { url: server.url, timeout: 3600, ...definition } },
      settings: { providers: { local: models.providers.local }, ...settings },
    });
    function say(request, ...replies) {
      models.will(...replies);
      return gateway.api("POST", "/chat", { message: "Go", ...request });
    }
    return { ...gateway, server, say, asked: models.asked };
  }

  const answered = { status: 200, body: expect.objectContaining({ stop: "answered" }) };

  test("a message has 1,000,000 characters, and a conversation 2,000,000 as JSON", async () => {
    const { say } = await chatting();
    const message = "x".repeat(1_000_000);
    expect(await say({ message: `${message}x` })).toEqual(refusal(400, "1000000 characters"));
    const { conversation } = (await say({ message }, "Yes")).body;
    const { length } = JSON.stringify([
      { role: "user", text: message },
      { role: "assistant", text: "Yes", calls: [] },
      { role: "user", text: "" },
    ]);
    const reaching = (total) => ({ conversation, message: "x".repeat(total - length) });

    expect(await say(reaching(2_000_001))).toEqual(refusal(413, "2000000 characters"));
    expect(await say(reaching(2_000_000), "Yes")).toEqual(answered);
  });

  test("instructions have 1,000,000 characters", async () => {
    const { say } = await chatting();
    const instructions = "x".repeat(1_000_000);

    expect(await say({ instructions }, "Yes")).toEqual(answered);
    expect(await say({ instructions: `${instructions}x` })).toEqual(refusal(400, "1000000 characters"));
  });

  test("a conversation names 100 servers", async () => {
    const { say } = await chatting();
    const naming = (length) => ({ tools: { servers: Array(length).fill("s") } });
    const warn = vi.spyOn(process, "emitWarning");
    onTestFinished(() => warn.mockRestore());

    expect(await say(naming(100), "Yes")).toEqual(answered);
    expect(warn).not.toHaveBeenCalled();
    expect(await say(naming(101))).toEqual(refusal(400, "100 items"));
  });

  test("a model is asked 20 times for one message", async () => {
    const { say, asked } = await chatting();
    const steps = (length) => Array(length).fill([call("s__work", { text: "Go on" })]);

    expect(await say({}, ...steps(19), "Done")).toEqual(answered);
    expect((await say({}, ...steps(20), "Done")).body.stop).toBe("step_limit");
    expect(asked).toHaveLength(40);
  });

  test("a model is given 30,000 characters of a result", async () => {
    const { say, asked } = await chatting();
    const text = "x".repeat(30_000);

    await say({}, [call("s__work", { text }), call("s__work", { text: `${text}y` })], "Done");

    expect(asked[1].outputs).toEqual([text, `${text}\n[1 more characters were cut.]`]);
  });

  describe("a model is offered", () => {
    const names = [...many(65, (name) => name), ...many(64, (name) => `further_${name}`)];
    const listed = (length) => names.slice(0, length).map((name) => `s__${name}`);

    /** The functions of the last request, of a server with that many tools, of which some are pinned. */
    async function offered({ tools, pinned = 0 }, ...replies) {
      const { say, server, asked } = await chatting({
        definition: { always_load: names.slice(0, pinned) },
        settings: { tool_discovery: { mode: "eager" } },
      });
      server.tools = names.slice(0, tools).map((name) => ({ name, inputSchema: { type: "object" } }));
      expect(await say({}, ...replies, "Done")).toEqual(answered);
      return asked.at(-1).tools.toSorted();
    }

    test("128 functions, and must search among more", async () => {
      expect(await offered({ tools: 128 })).toEqual(listed(128).sort());
      expect(await offered({ tools: 129 })).toEqual(["tool_search"]);
    });

    test("64 pinned ones, and 128 with those that it finds", async () => {
      const search = (limit) => [call("tool_search", { query: "further", limit })];
      const crowded = { tools: 129, pinned: 65 };

      expect(await offered(crowded)).toEqual([...listed(64).sort(), "tool_search"]);
      expect(await offered(crowded, search(63))).toHaveLength(128);
      expect(await offered(crowded, search(64))).toHaveLength(128);
    });
  });

  test("a conversation's patterns have 200 * and 5,000 /", async () => {
    const { say } = await chatting();
    const having = (stars, slashes) => ({
      tools: {
        allow: ["*".repeat(stars)],
        deny: ["/".repeat(slashes - 4950), ...Array(11).fill("/".repeat(450))],
      },
    });

    expect(await say(having(200, 5000), "Yes")).toEqual(answered);
    expect(await say(having(201, 5000))).toEqual(refusal(400, "200 *"));
    expect(await say(having(200, 5001))).toEqual(refusal(400, "5000 /"));
  });

  test("an answer that is not streamed holds 16,000,000 characters of results", async () => {
    const { say } = await chatting();
    async function resultsOf(...lengths) {
      const calls = lengths.map((length) => call("s__work", { length }));
      const { body } = await say({ store: false }, calls, "Done");
      return body.calls.map(({ result }) => result && JSON.stringify(result).length);
    }

    expect(await resultsOf(15_999_900, 100)).toEqual([15_999_900, 100]);
    expect(await resultsOf(15_999_900, 101, 50)).toEqual([15_999_900, undefined, undefined]);
  });

  test("a gateway has 200 answers under way", async () => {
    const { settings } = await chatting();
    const chats = new ChatService({ settings, views: { refresh() {} }, rateLimiter: { check() {} } });
    const admit = (id) =>
      chats.startTurn(
        { principal: { id }, view: { profiles: [], route: {} } },
        { message: "Go", store: false, tools: { allow: [], deny: [] } },
      );

    for (let count = 0; count < 200; count++) await admit(`person${count % 10}`);

    await expect(admit("another")).rejects.toMatchObject({
      status: 429,
      message: expect.stringContaining("200 in all"),
    });
  });

  test("an answer has 900 s", async () => {
    const { say, server } = await chatting();
    const replies = [[[call("s__wait")], "Done"], [[call("s__wait")]]];

    const [early, late] = await aroundDeadline(900_000, stopClock(), () =>
      server.held(() => say({}, ...replies.shift())),
    );

    expect([early, late.body.problem.detail]).toEqual([
      answered,
      expect.stringContaining("900 s (chat.timeout)"),
    ]);
  });

  test("a conversation is kept for a day after its last message", async () => {
    const { say } = await chatting();
    const pass = stopDate();
    const { conversation } = (await say({}, "Yes")).body;

    await pass(86_400_000 - 1);
    expect(await say({ conversation }, "Yes")).toEqual(answered);
    await pass(86_400_000);
    expect(await say({ conversation })).toEqual(refusal(404, "expired"));
  });
});
