import { beforeEach, describe, expect, it, vi } from "vitest";
import { entriesOf } from "../../../../test/support/store-entries.mjs";
import { createSealer, deriveKey } from "../encryption/sealer.ts";
import { scratchPath, scratchStore } from "../scratch.fixture.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { createMessageBus, type MessageBus } from "./message-bus.ts";

const LARGE = "é".repeat(40_000);

let file: string;
let store: Store;
let sender: MessageBus;
let errors: unknown[];

beforeEach(() => {
  errors = [];
  file = scratchPath();
  store = scratchStore(file);
  sender = mailOn(store);
});

function mailOn(backing: Store, secret = "secret"): MessageBus {
  const sealer = createSealer(deriveKey(secret, "test"));
  return createMessageBus(backing, sealer, {
    payloadPrefix: "parcel:",
    onError: (error) => errors.push(error),
  });
}

async function record(backing: Store, channel = "news"): Promise<unknown[]> {
  const heard: unknown[] = [];
  await mailOn(backing).listen(channel, (message) => heard.push(message));
  return heard;
}

async function eavesdrop(): Promise<string[]> {
  const published: string[] = [];
  await store.subscribe("news", (message) => published.push(message));
  return published;
}

describe.each([
  { listener: "on the same store", open: () => store },
  { listener: "on another store instance", open: () => scratchStore(file) },
])("with a listener $listener", ({ open }) => {
  it("keeps the order of large and small messages sent without waiting", async () => {
    const heard = await record(open());
    const messages = [1, { LARGE }, null, "@text", [LARGE], LARGE, false, { nested: ["\0", "\ud800"] }];
    const results = await Promise.all(messages.map((message) => sender.send("news", message)));
    await expect.poll(() => heard).toEqual(messages);
    expect(results).not.toContain(false);
    expect(await entriesOf(store, "parcel:")).toEqual([]);
    expect(errors).toEqual([]);
  });
});

it("publishes no plain text, and only a reference to a large message", async () => {
  const published = await eavesdrop();
  await sender.send("news", "confidential");
  await sender.send("news", `confidential${LARGE}`);
  const payloads = await entriesOf(store, "parcel:");
  expect(payloads).toHaveLength(1);
  expect(published).toHaveLength(2);
  expect(published.join().length).toBeLessThan(200);
  expect(JSON.stringify([published, payloads])).not.toContain("confidential");
});

it("says that nobody listens, and leaves no payload behind", async () => {
  expect(await sender.send("news", "small")).toBe(false);
  expect(await sender.send("news", LARGE)).toBe(false);
  expect(await entriesOf(store, "parcel:")).toEqual([]);
});

it("passes a small message straight through an idle channel", async () => {
  const heard = await record(store);
  await sender.send("news", LARGE);
  await expect.poll(() => heard).toHaveLength(1);

  const publish = vi.spyOn(store, "publish");
  const sent = sender.send("news", "small");
  expect(publish).toHaveBeenCalledOnce();
  await Promise.resolve();
  expect(heard.at(-1)).toBe("small");
  await sent;
});

it("bounds the backlog of one channel without holding up another", async () => {
  const accepted = [LARGE, ...Array(9999).keys()].map((message) => sender.send("news", message));
  const refused = sender.send("news", "one too many");
  const elsewhere = sender.send("weather", "sunny");
  await expect(refused).rejects.toThrow(StoreError);
  await expect(refused).rejects.toThrow("10000 messages");
  await expect(elsewhere).resolves.toBe(false);
  await Promise.all(accepted);
  await expect(sender.send("news", "room again")).resolves.toBe(false);
});

it("sends what waits behind a message that failed", async () => {
  const heard = await record(store);
  vi.spyOn(store, "set").mockRejectedValueOnce(new StoreError("disk full"));
  const results = await Promise.allSettled([sender.send("news", LARGE), sender.send("news", "next")]);
  expect(results.map((result) => result.status)).toEqual(["rejected", "fulfilled"]);
  await expect.poll(() => heard).toEqual(["next"]);
});

it("reports and skips junk, another key's message and another channel's message", async () => {
  const published = await eavesdrop();
  const heard = await record(store, "weather");
  await sender.send("news", "misplaced");
  for (const message of ["junk", ...published]) await store.publish("weather", message);
  await mailOn(store, "another secret").send("weather", "foreign");
  await sender.send("weather", "sunny");
  await expect.poll(() => heard).toEqual(["sunny"]);
  expect(errors).toEqual(Array(3).fill(expect.any(StoreError)));
});

it.each([
  { fate: "gone", stored: undefined },
  { fate: "altered", stored: "junk" },
])("reports and skips a payload that is $fate", async ({ stored }) => {
  const heard = await record(store);
  vi.spyOn(store, "get").mockResolvedValueOnce(stored);
  await Promise.all([sender.send("news", LARGE), sender.send("news", "next")]);
  await expect.poll(() => heard).toEqual(["next"]);
  expect(errors).toEqual([expect.any(StoreError)]);
});

it("reports a handler that throws, and carries on", async () => {
  await sender.listen("news", (message) => {
    throw message;
  });
  await Promise.all([1, LARGE, 2].map((message) => sender.send("news", message)));
  await expect.poll(() => errors).toEqual([1, LARGE, 2]);
});

it("delivers nothing once the listener has ended, even what was waiting", async () => {
  const heard: unknown[] = [];
  const stop = await mailOn(scratchStore(file)).listen("news", (message) => {
    heard.push(message);
    stop();
  });
  await Promise.all([LARGE, "second", LARGE].map((message) => sender.send("news", message)));
  await expect.poll(() => entriesOf(store, "parcel:")).toEqual([]);
  expect(heard).toEqual([LARGE]);
});

it("rejects what is not JSON", async () => {
  await expect(sender.send("news", undefined)).rejects.toThrow(StoreError);
});
