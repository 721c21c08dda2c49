import { type Store, StoreError } from "@toolyard/store";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { entriesOf } from "../support/store-entries.mjs";
import { describeCollectionContract } from "./collection.contract.ts";

const SHORT_MS = 50;
const LONG_MS = 600_000;

/** `openPair` gives two instances of the adapter on one empty backing. */
export function describeStoreContract(
  adapter: string,
  openPair: (onError: (error: unknown) => void) => Promise<[Store, Store]>,
): void {
  describe(`the Store contract: ${adapter}`, () => {
    let store: Store;
    let other: Store;
    let errors: unknown[];

    beforeEach(async () => {
      errors = [];
      [store, other] = await openPair((error) => errors.push(error));
    });

    afterEach(async () => {
      await store.close();
      await other.close();
      expect(errors).toEqual([]);
    });

    /** Waits until every short lifetime that began earlier is over. */
    async function outliveShortKeys(): Promise<void> {
      await store.set("clock", "", SHORT_MS);
      await expect.poll(() => store.get("clock")).toBeUndefined();
    }

    async function record(subscriber: Store, channel: string): Promise<string[]> {
      const heard: string[] = [];
      await subscriber.subscribe(channel, (message) => heard.push(message));
      return heard;
    }

    describe("values", () => {
      it("shares writes, overwrites and deletions between instances", async () => {
        expect(await other.get("key")).toBeUndefined();
        await store.set("key", "one");
        expect(await other.get("key")).toBe("one");
        await other.set("key", "");
        expect(await store.get("key")).toBe("");
        await store.delete("key");
        await store.delete("key");
        expect(await other.get("key")).toBeUndefined();
      });

      it("keeps any Unicode in keys and values", async () => {
        const text = fc.string({ unit: "binary" });
        const examples: Array<[string, string]> = [
          ["a\0b", "c\0d"],
          ["", ""],
          ["\ufeff😀", "\ufeff\u{10ffff}"],
          ["007", "1.0"],
        ];
        const property = fc.asyncProperty(text, text, async (key, value) => {
          await store.set(key, value);
          expect(await other.get(key)).toBe(value);
          expect(await entriesOf(other, key)).toEqual([{ key, value }]);
          await store.delete(key);
        });
        await fc.assert(property, { examples });
      });

      it("keeps a value of several megabytes", async () => {
        const value = "é".repeat(3_000_000);
        await store.set("key", value);
        expect((await other.get("key")) === value).toBe(true);
      });

      it("scans every live entry in bounded batches, while they are rewritten", async () => {
        const keys = ["", "a\0", "😀", ...Array.from({ length: 300 }, (_, index) => `a:${index}`)];
        await Promise.all(keys.map((key) => store.set(key, `was ${key}`)));
        await store.set("expired", "", 0);
        const found = new Map<string, string>();
        for await (const batch of other.scan()) {
          expect(batch.length).toBeLessThan(150);
          for (const { key, value } of batch) {
            if (!found.has(key)) found.set(key, value);
            await store.set(key, "rewritten");
          }
        }
        expect(found).toEqual(new Map(keys.map((key) => [key, `was ${key}`])));
      });

      it("takes a prefix literally", async () => {
        const prefixes = ["a%", "a_", "a*", "a?", "a[b]", "a\\", "ab", "AB"];
        for (const prefix of prefixes) await store.set(`${prefix}:key`, prefix);
        for (const prefix of prefixes) {
          expect(await entriesOf(other, prefix)).toEqual([{ key: `${prefix}:key`, value: prefix }]);
        }
      });
    });

    describe("expiry", () => {
      it("treats an expired key as absent in every operation", async () => {
        await store.set("key", "old", SHORT_MS);
        await outliveShortKeys();
        expect(await other.get("key")).toBeUndefined();
        expect(await entriesOf(other, "key")).toEqual([]);
        expect(await other.touch("key", LONG_MS)).toBe(false);
        expect(await other.compareAndSet("key", "old", "new")).toBe(false);
        expect(await other.compareAndSet("key", undefined, "new")).toBe(true);
      });

      it("drops the expiry when a key is written without one", async () => {
        await Promise.all([store.set("key", "old", SHORT_MS), store.set("key", "new")]);
        await outliveShortKeys();
        expect(await other.get("key")).toBe("new");
      });

      it("extends a key's life on touch", async () => {
        const [, touched] = await Promise.all([store.set("key", "kept", 1000), store.touch("key", LONG_MS)]);
        await store.set("untouched", "", 1000);
        await expect.poll(() => other.get("untouched")).toBeUndefined();
        expect(touched).toBe(true);
        expect(await other.get("key")).toBe("kept");
      });

      it.each([0, -1])("expires a key at once when its lifetime is %d", async (ttlMs) => {
        await store.set("key", "old");
        await store.set("key", "new", ttlMs);
        expect(await other.get("key")).toBeUndefined();
      });

      it("accepts a fractional lifetime", async () => {
        await store.set("key", "value", LONG_MS + 0.5);
        expect(await other.get("key")).toBe("value");
      });

      it.each([Number.NaN, Number.POSITIVE_INFINITY])("refuses a lifetime of %d", async (ttlMs) => {
        await expect(store.set("key", "value", ttlMs)).rejects.toThrow(StoreError);
        expect(await other.get("key")).toBeUndefined();
      });
    });

    describe("compareAndSet", () => {
      it("creates, replaces and deletes only from the expected value", async () => {
        expect(await store.compareAndSet("key", "", "one")).toBe(false);
        expect(await store.compareAndSet("key", undefined, undefined)).toBe(true);
        expect(await store.compareAndSet("key", undefined, "one")).toBe(true);
        expect(await other.compareAndSet("key", undefined, "two")).toBe(false);
        expect(await other.compareAndSet("key", "one", "two")).toBe(true);
        expect(await store.compareAndSet("key", "one", undefined)).toBe(false);
        expect(await store.get("key")).toBe("two");
        expect(await store.compareAndSet("key", "two", undefined)).toBe(true);
        expect(await other.get("key")).toBeUndefined();
      });

      it("lets one of many rivals win", async () => {
        const rivals = [store, other, store, other];
        const won = await Promise.all(
          rivals.map((rival, id) => rival.compareAndSet("key", undefined, `${id}`)),
        );
        expect(won.filter(Boolean)).toHaveLength(1);
        expect(await store.get("key")).toBe(`${won.indexOf(true)}`);
      });

      it("keeps the key's expiry when asked to", async () => {
        await store.set("lasting", "one");
        await store.compareAndSet("lasting", "one", "two", "keep");
        const [, isWritten] = await Promise.all([
          store.set("brief", "one", 1000),
          store.compareAndSet("brief", "one", "two", "keep"),
        ]);
        expect(isWritten).toBe(true);
        await expect.poll(() => entriesOf(other)).toEqual([{ key: "lasting", value: "two" }]);
      });

      it("applies the lifetime only when it writes", async () => {
        await store.set("kept", "one");
        await store.compareAndSet("kept", "wrong", "two", SHORT_MS);
        await store.compareAndSet("brief", undefined, "one", SHORT_MS);
        await outliveShortKeys();
        expect(await entriesOf(other)).toEqual([{ key: "kept", value: "one" }]);
      });
    });

    describe("counters", () => {
      it("gives each increment its own count", async () => {
        const counts = await Promise.all([store, other, store].map((each) => each.increment("key", LONG_MS)));
        expect(counts.toSorted()).toEqual([1, 2, 3]);
        expect(await other.get("key")).toBe("3");
      });

      it("adds several at once", async () => {
        expect(await store.increment("key", LONG_MS, 5)).toBe(5);
        expect(await other.increment("key", LONG_MS, 2)).toBe(7);
      });

      it("keeps the expiry that a counter was created with", async () => {
        await store.increment("key", LONG_MS);
        await store.increment("key", SHORT_MS);
        await outliveShortKeys();
        expect(await other.increment("key", LONG_MS)).toBe(3);
      });

      it("starts again after expiry", async () => {
        await store.increment("key", SHORT_MS);
        await outliveShortKeys();
        expect(await other.increment("key", LONG_MS)).toBe(1);
      });

      it("refuses to increment other text", async () => {
        await store.set("key", "text");
        await expect(store.increment("key", LONG_MS)).rejects.toThrow(StoreError);
        expect(await store.get("key")).toBe("text");
      });
    });

    describe("publish/subscribe", () => {
      it("delivers once and in order to every subscriber of the channel", async () => {
        const subscribers = await Promise.all([store, other, other].map((each) => record(each, "news\0é")));
        const elsewhere = await record(other, "news");
        const messages = ["", "a\0😀", ...Array.from({ length: 1500 }, (_, index) => `${index}`)];
        await Promise.all(messages.map((message) => store.publish("news\0é", message)));
        await expect.poll(() => subscribers).toEqual([messages, messages, messages]);
        expect(elsewhere).toEqual([]);
      });

      it("says whether anyone was subscribed", async () => {
        expect(await store.publish("news", "")).toBe(false);
        const unsubscribe = await other.subscribe("news", () => {});
        expect(await store.publish("news", "")).toBe(true);
        expect(await other.publish("news", "")).toBe(true);
        unsubscribe();
        await expect.poll(() => store.publish("news", "")).toBe(false);
        expect(await other.publish("news", "")).toBe(false);
      });

      it("never runs a handler inside publish", async () => {
        const heard = await record(store, "news");
        const published = store.publish("news", "one");
        expect(heard).toEqual([]);
        await published;
        await expect.poll(() => heard).toEqual(["one"]);
      });

      it("does not replay what was published before the subscription", async () => {
        const early = await record(other, "news");
        await store.publish("news", "before");
        const late = await record(other, "news");
        await store.publish("news", "after");
        await expect.poll(() => early).toEqual(["before", "after"]);
        expect(late).toEqual(["after"]);
      });

      it("ends one subscription at once and leaves the others, even with the same handler", async () => {
        const heard: string[] = [];
        const handler = (message: string): number => heard.push(message);
        const unsubscribe = await store.subscribe("news", handler);
        await store.subscribe("news", handler);
        const published = store.publish("news", "one");
        unsubscribe();
        unsubscribe();
        await published;
        await other.publish("news", "two");
        await expect.poll(() => heard).toEqual(["one", "two"]);
      });

      it("reports failing handlers and carries on", async () => {
        const failure = new Error("handler failed");
        await other.subscribe("news", () => {
          throw failure;
        });
        await other.subscribe("news", () => Promise.reject(failure));
        const heard = await record(other, "news");
        await store.publish("news", "one");
        await expect.poll(() => heard).toEqual(["one"]);
        expect(errors.splice(0)).toEqual([failure, failure]);
      });
    });

    describeCollectionContract(() => [store, other]);

    describe("close", () => {
      it("rejects every later operation", async () => {
        await store.get("key");
        await store.close();
        const operations = [
          () => store.get("key"),
          () => store.set("key", "value"),
          () => store.delete("key"),
          () => entriesOf(store),
          () => store.compareAndSet("key", undefined, "value"),
          () => store.touch("key", LONG_MS),
          () => store.increment("key", LONG_MS),
          () => store.publish("news", ""),
          () => store.subscribe("news", () => {}),
        ];
        for (const operation of operations) await expect(operation()).rejects.toThrow(StoreError);
      });

      it("ends the instance's subscriptions and keeps its data", async () => {
        await store.set("key", "value");
        const unsubscribe = await store.subscribe("news", () => {});
        await store.close();
        await expect.poll(() => other.publish("news", "")).toBe(false);
        expect(unsubscribe).not.toThrow();
        expect(await other.get("key")).toBe("value");
      });
    });
  });
}
