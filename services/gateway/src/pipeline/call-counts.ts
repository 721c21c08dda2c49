import { setImmediate as nextTurn } from "node:timers/promises";
import type { Store } from "@toolyard/store";

interface Batch {
  calls: number;
  /** The window's count before these calls. */
  before: Promise<number>;
}

/** The calls in each rate limit's window. Those that arrive together share one write, and each gets its own count. */
export class CallCounts {
  readonly #store: Store;
  readonly #open = new Map<string, Batch>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Counts a call. A window opens with its first. */
  async add(key: string, windowMs: number): Promise<number> {
    const batch = this.#open.get(key) ?? { calls: 0, before: this.#write(key, windowMs) };
    this.#open.set(key, batch);
    const place = ++batch.calls;
    return (await batch.before) + place;
  }

  async secondsLeft(key: string, windowMs: number): Promise<number> {
    const ends = Number((await this.#store.get(`${key}:ends`)) ?? Date.now() + windowMs);
    return Math.max(1, Math.ceil((ends - Date.now()) / 1000));
  }

  async #write(key: string, windowMs: number): Promise<number> {
    await nextTurn();
    const calls = this.#open.get(key)?.calls ?? 0;
    this.#open.delete(key);
    const before = (await this.#store.increment(key, windowMs, calls)) - calls;
    if (before === 0) await this.#store.set(`${key}:ends`, String(Date.now() + windowMs), windowMs);
    return before;
  }
}
