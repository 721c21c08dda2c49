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
  /** The read of the version that has ended last. While it is also the newest, the values need no wait. */
  #applied: Promise<unknown> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  version(): Promise<string | undefined> {
    const now = performance.now();
    if (this.#lastRead && now < this.#lastRead.until) return this.#lastRead.version;
    const version: Promise<string | undefined> = this.#store.get(KEY).then((current) => {
      if (current !== this.#version) this.#values.clear();
      [this.#version, this.#applied] = [current, version];
      return current;
    });
    this.#lastRead = { until: now + LEASE_MS, version };
    return version;
  }

  get<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    const version = this.version();
    return version === this.#applied
      ? this.#valueOf(key, load)
      : version.then(() => this.#valueOf(key, load));
  }

  async invalidate(): Promise<void> {
    await this.#store.set(KEY, randomUUID());
    await sleep(LEASE_MS + 2);
  }

  #valueOf<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    // The cast is safe because each key is only ever loaded by one function.
    let value = this.#values.get(key) as Promise<Value> | undefined;
    if (!value) {
      value = load();
      this.#values.set(key, value);
      value.catch(() => this.#values.delete(key));
    }
    return value;
  }
}
