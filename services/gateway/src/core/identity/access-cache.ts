import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { upToEntries } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import { LRUCache } from "lru-cache";

const KEY = "access-version";
/** How long a process trusts the version that it last read. */
const LEASE_MS = 100;
/** This limits the harm when a writer dies between its change and `invalidate`. */
const TTL_MS = 30_000;

/**
 * Caches users, tokens and profiles, so that a request seldom reads the store. A writer changes a version
 * key and waits for `LEASE_MS`, so once a change has resolved, no replica acts on older data.
 */
export class AccessCache {
  readonly #store: Store;
  readonly #values = new LRUCache<string, Promise<unknown>>({
    ...upToEntries(20_000),
    ttl: TTL_MS,
    // Reading the clock costs less than the timer that would save it.
    ttlResolution: 0,
  });
  #lastRead: { until: number; version: Promise<string | undefined> } | undefined;
  #version: string | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  version(): Promise<string | undefined> {
    const now = performance.now();
    if (!this.#lastRead || now >= this.#lastRead.until)
      this.#lastRead = { until: now + LEASE_MS, version: this.#read() };
    return this.#lastRead.version;
  }

  async get<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    await this.version();
    // The cast is safe because each key is only ever loaded by one function.
    let value = this.#values.get(key) as Promise<Value> | undefined;
    if (!value) {
      value = load();
      this.#values.set(key, value);
      value.catch(() => this.#values.delete(key));
    }
    return value;
  }

  async invalidate(): Promise<void> {
    await this.#store.set(KEY, randomUUID());
    await sleep(LEASE_MS + 2);
  }

  async #read(): Promise<string | undefined> {
    const version = await this.#store.get(KEY);
    if (version !== this.#version) this.#values.clear();
    this.#version = version;
    return version;
  }
}
