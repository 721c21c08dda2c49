import { existsSync, writeFileSync } from "node:fs";
import { Failure, stringifyJson } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { createLocalDispatcher, openQueueDispatcher } from "@toolyard/dispatch";
import { createMessageBus, createSealer, deriveKey, openRedisStore } from "@toolyard/store";
import { fingerprint, SUBSCRIBED } from "@toolyard/upstream";
import { describe, expect, onTestFinished, test } from "vitest";
import { fixture, home, isAlive, MODES, textOf, until } from "../e2e/harness.ts";
import { showcase } from "../e2e/pairings.ts";
import { linesOf, pidsIn, scratch } from "../fixtures/scratch.mjs";
import { upstreamOptions } from "../fixtures/upstream-options.mjs";
import { startWorker, WORKER_KEY } from "../support/cluster.mjs";
import { startRedis } from "../support/redis.mjs";

const serverOf = (definition) => parseServer("s", definition).config;

async function open(mode) {
  const user = home();
  const events = [];
  const options = upstreamOptions({ longLived: true, onEvent: (event) => void events.push(event) });
  const dispatcher = mode === "embedded" ? createLocalDispatcher(options) : await openQueued(user, options);
  onTestFinished(() => dispatcher.close());

  function call(server, name, args = {}, { channel, durable, ...rest } = {}) {
    const params = { name, arguments: args, _meta: { progressToken: "p" } };
    return dispatcher.call(
      { server, method: "tools/call", params, affinity: "a", capabilities: {}, retries: false, ...rest },
      { signal: new AbortController().signal, notify: () => {}, ...channel },
      durable,
    );
  }
  const discover = (server) => dispatcher.discover(server, new AbortController().signal);
  return {
    dispatcher,
    events,
    call,
    discover,
    pid: async (...args) => Number(textOf(await call(args[0], "pid", {}, args[1]))),
  };
}

async function openQueued(user, options) {
  user.redis = await startRedis();
  const worker = await startWorker(user);
  onTestFinished(() => worker.stop());
  const redis = { url: user.redis.url, prefix: "toolyard" };
  const store = await openRedisStore(redis, console.error);
  onTestFinished(() => store.close());
  const onError = console.error;
  const gatewayBus = createMessageBus(store, createSealer(deriveKey("secret", "test")), {
    payloadPrefix: "parcel:",
    onError,
  });
  return openQueueDispatcher({
    ...options,
    redis,
    store,
    gatewayBus,
    stopping: new AbortController().signal,
    workerKeys: [WORKER_KEY],
    onError,
  });
}

describe.each(MODES)("the Dispatcher contract: %s", (mode) => {
  test("discovers a server, or says why it cannot", async () => {
    const { discover } = await open(mode);

    expect(await discover(serverOf(fixture("plain")))).toMatchObject({
      era: "legacy",
      tools: expect.arrayContaining([{ name: "echo", inputSchema: { type: "object" } }]),
    });
    await expect(discover(serverOf({ command: "no-such-program" }))).rejects.toThrow("was not found");
    await expect(discover(serverOf({ command: "${NOT_SET_ANYWHERE}" }))).rejects.toThrow("NOT_SET_ANYWHERE");
  });

  test("brings back results of any size, a server's errors, and failures by their kind", async () => {
    const { call } = await open(mode);
    const mirror = serverOf(fixture("mirror", { args: ["[]"] }));
    const result = { content: [{ type: "text", text: "é".repeat(3_000_000) }] };
    const error = { code: 4711, message: "Out of paper" };

    expect(stringifyJson(await call(mirror, "any", { result })) === stringifyJson(result)).toBe(true);
    await expect(call(mirror, "any", { error })).rejects.toMatchObject({ error });
    await expect(call(serverOf(fixture("plain")), "crash")).rejects.toMatchObject({
      kind: "outcome_unknown",
    });
  });

  test("relays progress ahead of the result, and questions to the caller", async () => {
    const { call } = await open(mode);
    const server = serverOf(await showcase("s"));
    const received = [];
    const answer = { action: "accept", content: { answer: "me" } };
    const channel = {
      notify: ({ params }) => received.push(params.progress),
      ask: async () => ({ elicitation: answer }),
    };

    await call(server, "work", {}, { channel });
    expect(received).toEqual([1, 2]);
    const asked = await call(server, "ask", {}, { channel, capabilities: { elicitation: {} } });
    expect(JSON.parse(textOf(asked))).toEqual([answer]);
  });

  test("stops a running call on abort, and never starts one that was aborted in the queue", async () => {
    const { call } = await open(mode);
    const started = scratch()("started");
    const server = serverOf(fixture("plain", { max_concurrency: 1 }));
    const [running, queued] = [new AbortController(), new AbortController()];
    const reason = new Failure("timeout", "Too late.");
    const first = call(server, "wait", { started }, { channel: { signal: running.signal } }).catch(
      (error) => error,
    );
    const pid = await until(() => pidsIn(started)[0]);
    const second = call(server, "wait", { started }, { channel: { signal: queued.signal } }).catch(
      (error) => error,
    );

    queued.abort(reason);
    running.abort(reason);

    expect(await Promise.all([first, second])).toMatchObject([{ kind: "timeout" }, { kind: "timeout" }]);
    await expect.poll(() => isAlive(pid)).toBe(false);
    await call(server, "echo");
    expect(pidsIn(started)).toEqual([pid]);
  });

  test("refuses calls past the limit and the queue", async () => {
    const { call } = await open(mode);
    const gate = scratch()("gate");
    const server = serverOf(fixture("plain", { max_concurrency: 1, max_queue: 1 }));
    const admitted = [call(server, "wait", { gate }), call(server, "wait", { gate })];

    await expect(call(server, "echo")).rejects.toMatchObject({ kind: "overloaded" });

    writeFileSync(gate, "");
    expect((await Promise.all(admitted)).map(textOf)).toEqual(["done", "done"]);
  });

  test("keeps a connection for each affinity until it is released or its server is retired", async () => {
    const { dispatcher, discover, pid } = await open(mode);
    const server = serverOf(fixture("plain", { isolation: "session" }));
    await discover(server);
    const [a, again, b] = await Promise.all([pid(server), pid(server), pid(server, { affinity: "b" })]);
    expect([again === a, b === a]).toEqual([true, false]);

    dispatcher.release("a");
    await expect.poll(() => [a, b].filter(isAlive)).toEqual([b]);
    dispatcher.retire(fingerprint(server));
    await expect.poll(() => isAlive(b)).toBe(false);
  });

  test("passes on updates to a subscriber, and announcements to the gateway", async () => {
    const { dispatcher, discover, call, events } = await open(mode);
    const server = serverOf(await showcase("s", { isolation: "shared" }));
    await discover(server);
    const leaving = new AbortController();
    const received = [];
    const subscriber = { signal: leaving.signal, notify: ({ method }) => received.push(method) };
    const ended = dispatcher
      .subscribe({ server, uri: "note://readme", affinity: "a" }, subscriber)
      .catch((error) => error);
    await expect.poll(() => received).toEqual([SUBSCRIBED]);

    await call(server, "touch", { uri: "note://readme" });
    await call(server, "add", { kind: "tools" });

    await expect.poll(() => received).toEqual([SUBSCRIBED, "notifications/resources/updated"]);
    await expect.poll(() => events).toContainEqual({ type: "lists_changed", server: "s" });
    leaving.abort(new Failure("cancelled", "Enough."));
    expect(await ended).toMatchObject({ kind: "cancelled" });
  });

  test("makes a durable call only once its start is recorded", async () => {
    const { call } = await open(mode);
    const file = scratch();
    const server = serverOf(fixture("plain", { max_concurrency: 1 }));
    const args = { started: file("started"), gate: file("gate") };
    const durable = (onStart) => ({ durable: { timeoutMs: 60_000, keepMs: 60_000, onStart } });
    const refuse = () => Promise.reject(new Failure("conflict", "Not recorded."));
    const record = async () => writeFileSync(args.gate, String(existsSync(args.started)));

    await expect(call(server, "wait", args, durable(refuse))).rejects.toThrow("Not recorded.");
    expect(textOf(await call(server, "wait", args, durable(record)))).toBe("done");

    expect([linesOf(args.gate), linesOf(args.started).length]).toEqual([["false"], 1]);
  });
});

test.runIf(MODES.includes("redis"))(
  "a durable call that its worker never got is known not to have run",
  async () => {
    const { dispatcher, call } = await open("redis");
    const started = scratch()("started");
    const follower = { signal: new AbortController().signal, notify: () => {} };
    let rejoined: unknown;
    // Another gateway takes the job over just as this one is about to send it.
    async function onStart(place) {
      rejoined = await dispatcher.rejoin(place, follower).catch((error) => error);
    }

    const sent = call(
      serverOf(fixture("plain")),
      "wait",
      { started },
      { durable: { timeoutMs: 1000, keepMs: 1000, onStart } },
    );

    await expect(sent).rejects.toThrow("never got the call");
    expect(rejoined).toMatchObject({ kind: "unavailable" });
    expect(existsSync(started)).toBe(false);
  },
);

test.runIf(MODES.includes("redis"))("a worker's --concurrency is 64, and may be up to 100,000", async () => {
  const user = home();
  user.redis = await startRedis();
  async function outputWith(...args) {
    const worker = await startWorker(user, args);
    await worker.stop("SIGKILL");
    return worker.stdout + worker.stderr;
  }

  expect(await outputWith()).toContain("ready for 64 calls");
  expect(await outputWith("--concurrency", "100000")).toContain("ready for 100000 calls");
  await expect(outputWith("--concurrency", "100001")).rejects.toThrow("from 1 to 100000");
});
