import { deferred, MIB, memoryBudget, RawJson, unlessAborted } from "@toolyard/base";
import { HttpListener } from "@toolyard/http-server";
import { createMessageBus, createSealer, deriveKey, openSqliteStore, StorageQuota } from "@toolyard/store";
import { createLogger } from "@toolyard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../../test/fixtures/scratch.mjs";
import { openResumableWire } from "../../../test/support/resumable-wire.mjs";
import { openWire } from "../../../test/support/wire.mjs";
import { ClientTimeout } from "./client-timeout.ts";
import { McpEndpoint } from "./endpoint/endpoint.ts";
import { ReplayBuffers } from "./endpoint/state/replay-buffers.ts";

const sealer = createSealer(deriveKey("secret", "test"));
const CALL = { id: 7, method: "tools/call", params: { name: "work" } };
const UNKNOWN = [{ id: 7, result: { _meta: { "toolyard/failure": "outcome_unknown" } } }];
const progressOf = (progress, message) => ({
  method: "notifications/progress",
  params: { progress, message },
});
const realTimeout = setTimeout;

/** Two endpoints on one store. Each call reports progress unless it is `silent`, and the test ends it. */
async function openReplicas({ version, silent } = {}) {
  const store = openSqliteStore(scratch()("state.db"), console.error);
  onTestFinished(() => store.close());
  const calls = [];
  const responses = [];
  const service = {
    owner: "ada",
    affinity: "ada",
    requestId: "1",
    describe: async () => ({ capabilities: {} }),
    watchLists: () => () => {},
    handle(_method, _params, caller) {
      const result = deferred();
      calls.push({ ...caller, ...result });
      if (!silent) caller.notify(progressOf(0));
      return unlessAborted(result.promise, caller.signal);
    },
  };
  async function openReplica() {
    const endpoint = await McpEndpoint.open({
      store,
      bus: createMessageBus(store, sealer, { payloadPrefix: "parcel:", onError: console.error }),
      quota: new StorageQuota(store),
      identity: { name: "test", version: "1" },
      sealer,
      log: createLogger("silent", false),
      sessionIdleMs: 3_600_000,
      onSessionEnd: () => {},
    });
    const listener = new HttpListener((incoming, outgoing) => {
      responses.push(outgoing);
      return endpoint.serve(incoming, outgoing, service);
    });
    onTestFinished(async () => {
      vi.useRealTimers();
      listener.drain();
      listener.destroy();
      await endpoint.close();
    });
    return listener.listen("127.0.0.1", 0);
  }
  const [url, other] = [await openReplica(), await openReplica()];
  const wire = await openResumableWire(url, { version });
  /** It polls on the real clock, which `expect.poll` would not do. */
  async function allClosed() {
    while (responses.some(({ closed }) => !closed)) await new Promise((resolve) => realTimeout(resolve, 5));
  }
  /** Resolves with the id of the stream's first event, once the endpoint has seen the cut. */
  async function startAndCut(message = CALL) {
    const stream = await wire.stream(message);
    const { id } = await stream.next();
    stream.cut();
    await allClosed();
    return id;
  }
  /** Resolves with the id of the stream's first event, once the client has had the result. */
  async function deliver(result) {
    const stream = await wire.stream(CALL);
    calls.at(-1).resolve(result);
    const [{ id }] = await stream.rest();
    await allClosed();
    return id;
  }
  const replay = async (id) => (await wire.resume(id, other)).messages();
  return { url, other, wire, calls, responses, allClosed, startAndCut, deliver, replay };
}

const fakeTimeouts = () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });

test("a quick call is plain JSON, and a silent one is primed once it is slow", async () => {
  const { wire, calls } = await openReplicas({ silent: true });
  fakeTimeouts();
  expect((await wire.post({ id: 1, method: "ping" })).headers.get("content-type")).toBe("application/json");
  vi.useRealTimers();

  const stream = await wire.stream(CALL);
  calls[0].resolve({});

  expect((await stream.rest()).map(({ message }) => message?.id)).toEqual([undefined, 7]);
});

test("a client of an earlier version gets no event without a message, and can resume a batch", async () => {
  const { wire, other, calls, startAndCut } = await openReplicas({ version: "2025-03-26" });
  const id = await startAndCut([CALL, { ...CALL, id: 8 }]);

  for (const call of calls) call.resolve({});

  const events = await (await wire.resume(id, other)).rest();
  expect(events.map(({ message }) => message.id ?? message.method)).toEqual(["notifications/progress", 7, 8]);
});

test("a client that only POSTs, and names no version, cancels by closing its request", async () => {
  const { url, calls } = await openReplicas();
  const leaving = new AbortController();
  const response = await (await openWire("legacy", url)).post(CALL, { signal: leaving.signal });

  expect(Buffer.from((await response.body.getReader().read()).value).toString()).toMatch(/^event: message/);
  leaving.abort();

  await expect.poll(() => calls[0].signal.aborted).toBe(true);
});

test("a call waits 30 s for its client, and is then cancelled", async () => {
  const { calls, startAndCut, replay } = await openReplicas();
  fakeTimeouts();
  const id = await startAndCut();

  vi.advanceTimersByTime(29_999);
  expect(calls[0].signal.aborted).toBe(false);
  vi.advanceTimersByTime(1);

  expect(calls[0].signal.aborted).toBe(true);
  expect(await replay(id)).toMatchObject(UNKNOWN);
  expect(memoryBudget.held.get("ada")).toBeLessThan(17 * 1024);
});

test("a client that Toolyard drops gets no grace period", async () => {
  const { wire, calls, responses } = await openReplicas();
  await wire.stream(CALL);

  responses.at(-1).destroy();

  await expect.poll(() => calls[0].signal.aborted).toBe(true);
});

test("a resumed stream takes over from one that still looks open, and has no time limit", async () => {
  const { wire, other, calls } = await openReplicas();
  fakeTimeouts();
  const first = await wire.stream(CALL);
  const { id } = await first.next();

  const second = await wire.resume(id, other);
  expect(await first.messages()).toMatchObject([progressOf(0)].map(({ method }) => ({ method })));
  const third = await wire.resume(id, other);
  expect(await second.messages()).toHaveLength(1);
  await wire.result("ping");
  vi.advanceTimersByTime(60_000);
  calls[0].resolve({});

  expect((await third.messages()).at(-1)).toMatchObject({ id: 7, result: {} });
});

test("another session gets nothing for an event's id, and the call goes on", async () => {
  const { url, calls, startAndCut, replay } = await openReplicas();
  const id = await startAndCut();

  const { response } = await (await openResumableWire(url)).resume(id);

  expect(response.status).toBe(400);
  calls[0].resolve({ mine: true });
  expect((await replay(id)).at(-1).result).toEqual({ mine: true });
});

test("a client that comes back after the response, or after cancelling, is told to stop", async () => {
  const { wire, other, calls } = await openReplicas();
  const [answered, cancelled] = [await wire.stream(CALL), await wire.stream({ ...CALL, id: 8 })];
  calls[0].resolve({});
  await wire.post({ method: "notifications/cancelled", params: { requestId: 8 } });

  for (const stream of [answered, cancelled])
    expect((await wire.resume((await stream.rest()).at(-1).id, other)).response.status).toBe(204);
});

test.each([
  [1001, 0, 1000],
  [20, MIB / 10, 9],
])("of %d missed notifications of %d bytes, the latest %d are replayed", async (count, bytes, kept) => {
  const { calls, startAndCut, replay } = await openReplicas();
  const id = await startAndCut();

  for (let step = 1; step <= count; step++) calls[0].notify(progressOf(step, "x".repeat(bytes)));
  calls[0].resolve({});

  const steps = (await replay(id)).slice(0, -1).map(({ params }) => params.progress);
  expect(steps).toEqual(Array.from({ length: kept }, (_, at) => count - kept + at + 1));
});

test("a question outlasts the notifications that fill the buffer", async () => {
  const { wire, other, calls, startAndCut } = await openReplicas();
  const id = await startAndCut();

  calls[0].ask({ inputRequests: { roots: { method: "roots/list" } } }, calls[0].signal).catch(() => {});
  for (let step = 1; step <= 2000; step++) calls[0].notify(progressOf(step));

  const resumed = await wire.resume(id, other);
  await resumed.next();
  expect((await resumed.next()).message.method).toBe("roots/list");
});

test("a large result that was missed is replayed whole", async () => {
  const { calls, startAndCut, replay } = await openReplicas();
  const id = await startAndCut();
  const text = "é".repeat(3 * MIB);

  calls[0].resolve({ text: new RawJson(Buffer.from(JSON.stringify(text)), 1) });

  expect((await replay(id)).at(-1).result.text === text).toBe(true);
});

test("a result that was delivered can be replayed for 2 minutes", async () => {
  const { deliver, replay, allClosed } = await openReplicas();
  fakeTimeouts();
  const id = await deliver({ done: true });

  vi.advanceTimersByTime(119_999);
  expect((await replay(id)).at(-1).result).toEqual({ done: true });
  vi.advanceTimersByTime(1);

  expect(await replay(id)).toMatchObject(UNKNOWN);
  await allClosed();
  expect(memoryBudget.held.get("ada")).toBe(0);
});

test("one person's delivered results take up to 4 MiB, and the oldest goes first", async () => {
  const { deliver, replay } = await openReplicas();
  const ids = [];

  for (let made = 0; made < 8; made++) ids.push(await deliver({ text: "x".repeat(MIB) }));

  expect(memoryBudget.held.get("ada")).toBeGreaterThan(3 * MIB);
  expect(memoryBudget.held.get("ada")).toBeLessThanOrEqual(4 * MIB);
  expect(await replay(ids[4])).toMatchObject(UNKNOWN);
  expect((await replay(ids[5])).at(-1).result.text).toHaveLength(MIB);
});

test("everyone's delivered results take up to 32 MiB", () => {
  const buffers = new ReplayBuffers();
  onTestFinished(() => buffers.close());
  const people = Array.from({ length: 9 }, (_, at) => `person ${at}`);

  for (const person of people) {
    const buffer = { address: person, person, discard: () => buffers.remove(buffer) };
    buffers.add(buffer);
    buffers.keepDelivered(buffer, 4 * MIB);
  }

  expect(people.filter((person) => buffers.has(person))).toEqual(people.slice(1));
});

test.each([
  ["McpError: MCP error -32001: Request timed out", true],
  ["SdkError: Maximum total timeout exceeded", true],
  ["timed out after 60.0s", true],
  ["request timeout", true],
  ["AbortError: This operation was aborted", false],
  [undefined, false],
])("a cancellation at another replica with the reason %j is a timeout: %s", async (reason, isTimeout) => {
  const { other, wire, calls } = await openReplicas();
  const stream = await wire.stream(CALL);
  const elsewhere = await openWire("legacy", other, { session: wire.headers["mcp-session-id"] });

  await elsewhere.post({ method: "notifications/cancelled", params: { requestId: 7, reason } });

  await stream.rest();
  expect(calls[0].signal.reason.kind).toBe("cancelled");
  expect(calls[0].signal.reason instanceof ClientTimeout).toBe(isTimeout);
});
