import { once } from "node:events";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { deferred, memoryBudget } from "@toolyard/base";
import { HttpListener } from "@toolyard/http-server";
import {
  createMessageBus,
  createSealer,
  deriveKey,
  openSqliteStore,
  RpcBus,
  StorageQuota,
} from "@toolyard/store";
import { createLogger } from "@toolyard/telemetry";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../../test/fixtures/scratch.mjs";
import { messagesOf, openWire } from "../../../test/support/wire.mjs";
import { McpEndpoint } from "./endpoint/endpoint.ts";
import { Reply } from "./endpoint/http/reply.ts";
import { admitRequest } from "./endpoint/http/request-memory.ts";
import { requestStateCodec } from "./endpoint/modern/request-state.ts";
import { resumeCall, SuspendableCall } from "./endpoint/modern/suspendable-call.ts";
import { OpenStreams } from "./endpoint/state/open-streams.ts";
import { Sessions } from "./endpoint/state/sessions.ts";

const MIB = 2 ** 20;
const sealer = createSealer(deriveKey("secret", "test"));

function fake(...toFake) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

function openStore() {
  const store = openSqliteStore(scratch()("state.db"), console.error);
  onTestFinished(() => store.close());
  return {
    store,
    bus: createMessageBus(store, sealer, { payloadPrefix: "parcel:", onError: console.error }),
  };
}

function listen(serve) {
  const listener = new HttpListener(serve);
  onTestFinished(() => {
    listener.drain();
    listener.destroy();
  });
  return listener.listen("127.0.0.1", 0);
}

/** The URL of an endpoint whose service answers anything, and lets anything be subscribed to. */
async function openEndpoint(stored = openStore()) {
  const endpoint = await McpEndpoint.open({
    ...stored,
    quota: new StorageQuota(stored.store),
    identity: { name: "test", version: "1" },
    sealer,
    log: createLogger("silent", false),
    sessionIdleMs: 3_600_000,
    onSessionEnd: () => {},
  });
  onTestFinished(() => endpoint.close());
  const service = {
    owner: "ada",
    affinity: "ada",
    requestId: "1",
    describe: async () => ({ capabilities: {} }),
    handle: async () => ({}),
    watchLists: () => () => {},
    subscribe: async () => {},
  };
  return listen((incoming, outgoing) => endpoint.serve(incoming, outgoing, service));
}

describe("a request", () => {
  async function post(body) {
    const response = await fetch(await openEndpoint(), { method: "POST", body });
    return { status: response.status, body: await response.json() };
  }
  /** It has 2 levels and 7 objects and keys, besides the value's. */
  const pingWith = (value) => `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${value}}}`;
  const ANSWERED = { status: 200, body: { result: {} } };
  const refused = (status, words) => ({
    status,
    body: { error: { message: expect.stringContaining(words) } },
  });

  test("may nest 200 levels", async () => {
    const nested = (levels) => pingWith("[".repeat(levels - 2) + "]".repeat(levels - 2));

    expect(await post(nested(200))).toMatchObject(ANSWERED);
    expect(await post(nested(201))).toMatchObject(refused(400, "limit of 200 levels"));
  });

  test("may have 100,000 values outside its arguments", async () => {
    const wide = (values) => pingWith(`[${"[],".repeat(values - 7)}0]`);

    expect(await post(wide(100_000))).toMatchObject(ANSWERED);
    expect(await post(wide(100_001))).toMatchObject(refused(413, "limit of 100000"));
  });

  test("may be a batch of 100 messages", async () => {
    const batch = (length) =>
      JSON.stringify(Array.from({ length }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" })));

    expect(await post(batch(100))).toMatchObject({ status: 200, body: Array(100).fill({ result: {} }) });
    expect(await post(batch(101))).toMatchObject(refused(413, "at most 100 messages"));
  });

  test("may have a URL and headers of under 16 KiB", async () => {
    const { port } = new URL(await listen((_incoming, outgoing) => outgoing.end()));
    async function statusAt(bytes) {
      const socket = connect(port, "127.0.0.1");
      socket.write(`GET ${"/".padEnd(bytes - "Hostx".length, "a")} HTTP/1.1\r\nHost: x\r\n\r\n`);
      const [head] = await once(socket, "data");
      socket.destroy();
      return Number(String(head).split(" ")[1]);
    }

    expect([await statusAt(16 * 1024 - 1), await statusAt(16 * 1024)]).toEqual([200, 431]);
  });
});

describe("a legacy session", () => {
  test("is one of 6,000 that its owner may open in a minute", async () => {
    fake("Date");
    const { store, bus } = openStore();
    const sessions = await Sessions.open(store, bus, new StorageQuota(store), 3_600_000);
    const open = (owner) => sessions.create({ owner, capabilities: {}, subscriptions: [] });

    for (let opened = 0; opened < 6000; opened++) await open("ada");
    vi.advanceTimersByTime(59_999);

    await expect(open("ada")).rejects.toThrow("limit of 6000 new sessions a minute");
    expect(await sessions.find(await open("bob"))).toMatchObject({ owner: "bob" });
    vi.advanceTimersByTime(1);
    expect(await sessions.find(await open("ada"))).toMatchObject({ owner: "ada" });
  });

  test("may have capabilities, and a subscribed URI, of 8,192 characters", async () => {
    const url = await openEndpoint();
    const openWith = (length) =>
      openWire("legacy", url, { capabilities: { a: "x".repeat(length - '{"a":""}'.length) } });

    const wire = await openWith(8192);
    expect(wire.initializeResult).toMatchObject({ serverInfo: { name: "test" } });
    const params = { capabilities: { a: "x".repeat(8193 - '{"a":""}'.length) } };
    expect((await wire.request("initialize", params)).error.message).toContain("limit of 8192 characters");

    const subscribe = (length) => wire.result("resources/subscribe", { uri: "note://".padEnd(length, "x") });
    expect(await subscribe(8192)).toEqual({});
    await expect(subscribe(8193)).rejects.toThrow("at most 8192 characters");
  });
});

describe("subscriptions", () => {
  const urisOf = (length) => Array.from({ length }, (_, at) => `note://${at}`);

  test("a legacy client may have 256", async () => {
    const { store, bus } = openStore();
    const sessions = await Sessions.open(store, bus, new StorageQuota(store), 3_600_000);
    const session = await sessions.create({ owner: "ada", capabilities: {}, subscriptions: urisOf(255) });
    const wire = await openWire("legacy", await openEndpoint({ store, bus }), { session });
    const subscribe = (uri) => wire.result("resources/subscribe", { uri });

    expect(await subscribe("note://last")).toEqual({});
    await expect(subscribe("note://more")).rejects.toThrow("at most 256 resources");
    expect(await subscribe("note://0")).toEqual({});
  });

  test("a modern client may have 256", async () => {
    const wire = await openWire("modern", await openEndpoint());
    async function firstMessage(resourceSubscriptions) {
      const params = { notifications: { resourceSubscriptions } };
      const response = await wire.post({ id: 1, method: "subscriptions/listen", params });
      for await (const message of messagesOf(response)) return message;
    }

    expect((await firstMessage(urisOf(256))).params.notifications.resourceSubscriptions).toEqual(urisOf(256));
    expect((await firstMessage(urisOf(257))).error.message).toContain("at most 256 resources");
  });

  test("a process has up to 20,000 streams, and room for another when one ends", () => {
    const streams = new OpenStreams();
    const open = () => streams.add(() => {});

    const [forgetFirst] = Array.from({ length: 20_000 }, open);

    expect(open).toThrow("limit of 20000 open streams");
    forgetFirst();
    expect(open).not.toThrow();
  });
});

describe("a client that does not read", () => {
  const REQUEST = "GET / HTTP/1.1\r\nHost: x\r\nAccept: text/event-stream\r\n\r\n";
  const noticeOf = (length) => ({ method: "notice", params: { text: "x".repeat(length) } });

  test.each([
    [8 * MIB, false],
    [8 * MIB + 1, true],
  ])("may fall 8 MiB behind: at %d bytes, dropped is %s", async (unread, isDropped) => {
    // Unlike a socket, this has no buffer in the kernel, which would take an unknown share.
    const connection = new Duplex({ read() {}, write() {} });
    onTestFinished(() => void connection.destroy());
    const asked = deferred();
    new HttpListener((_incoming, outgoing) => asked.resolve(new Reply(outgoing, "ada"))).accept(connection);
    connection.push(REQUEST);
    const reply = await asked.promise;
    async function send(length) {
      reply.send(noticeOf(length));
      await setImmediate();
      return connection.writableLength;
    }

    const opening = await send(0);
    const framing = (await send(4 * MIB)) - opening - 4 * MIB;
    expect(await send(unread - connection.writableLength - framing)).toBe(unread);
    await send(0);

    expect(connection.destroyed).toBe(isDropped);
  });

  test("has 60 s for a finished reply", async () => {
    const finished = deferred();
    const url = await listen((_incoming, outgoing) => {
      admitRequest("ada", outgoing);
      new Reply(outgoing, "ada").finish({ id: 1, result: noticeOf(16 * MIB) });
      finished.resolve(outgoing.socket);
    });
    const client = connect(new URL(url).port, "127.0.0.1").pause();
    onTestFinished(() => void client.destroy());
    client.write(REQUEST);
    const socket = await finished.promise;

    // A socket's timer is Node's own, which cannot be faked, so it is read and then shortened.
    expect(socket).toMatchObject({ timeout: 60_000, destroyed: false });
    socket.setTimeout(1);
    await expect.poll(() => socket.destroyed).toBe(true);
  });
});

describe("a modern client's call that has asked a question", () => {
  const stateCodec = requestStateCodec(sealer, "ada", { id: 1, method: "tools/call", params: { name: "t" } });

  async function suspend() {
    const rpc = await RpcBus.open(openStore().bus, "endpoint:");
    onTestFinished(() => rpc.close());
    const call = new SuspendableCall(rpc, stateCodec, memoryBudget.allocate("ada"));
    const { signal } = call.controller;
    const outcome = deferred();
    const { requestState } = await call.start(vi.fn(), () => {
      void call.ask({ inputRequests: {} }, signal);
      return outcome.promise;
    });
    return {
      call,
      end: () => Promise.all([outcome.resolve({ done: true }), setImmediate()]),
      retry: (notify = vi.fn()) => resumeCall(rpc, stateCodec.open(requestState), {}, { signal, notify }),
    };
  }

  test("can be taken up again for an hour", () => {
    fake("Date");
    const sealed = stateCodec.seal({ server: "state" });

    vi.advanceTimersByTime(3_600_000);
    expect(stateCodec.open(sealed)).toEqual({ server: "state" });
    vi.advanceTimersByTime(1);
    expect(() => stateCodec.open(sealed)).toThrow("has expired");
  });

  test("holds 100 notifications for the retry", async () => {
    const { call, end, retry } = await suspend();
    const sent = Array.from({ length: 101 }, (_, at) => ({ method: "notice", params: { at } }));
    const heard = [];

    for (const notification of sent) call.notify(notification);
    await end();
    await retry((notification) => heard.push(notification));

    expect(heard).toEqual(sent.slice(0, 100));
  });

  test("keeps its outcome for 60 s, if it ends before the retry", async () => {
    const [prompt, late] = [await suspend(), await suspend()];
    fake("setTimeout", "clearTimeout");
    await Promise.all([prompt.end(), late.end()]);

    vi.advanceTimersByTime(59_999);
    expect(await prompt.retry()).toEqual({ done: true });
    vi.advanceTimersByTime(1);
    await expect(late.retry()).rejects.toMatchObject({ kind: "outcome_unknown" });
  });
});
