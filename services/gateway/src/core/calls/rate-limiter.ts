import { setImmediate as nextTurn } from "node:timers/promises";
import { RateLimited } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import type { Principal } from "../identity/principal.ts";
import type { View } from "../servers/views/view.ts";

interface Batch {
  calls: number;
  /** The window's count before these calls. */
  before: Promise<number>;
}

/** Counts calls in each rate limit's window. Calls that arrive together share one write to the store. */
export class RateLimiter {
  readonly #store: Store;
  readonly #open = new Map<string, Batch>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Counts a call against each of the caller's profiles. Resolves with the refusal if it is over a limit. */
  async check(principal: Principal, view: View): Promise<RateLimited | undefined> {
    for (const [index, { name, rate_limit: rate }] of view.profiles.entries()) {
      // A token may be narrowed to one of its person's own profiles, which then comes twice.
      if (!rate || view.profiles.findIndex((other) => other.name === name) < index) continue;
      const key = `rate:${principal.id}:${name}:${rate.seconds}`;
      const windowMs = rate.seconds * 1000;
      if ((await this.add(key, windowMs)) <= rate.calls) continue;
      const wait = await this.#secondsLeft(key, windowMs);
      return new RateLimited(
        `Profile "${name}" allows ${rate.calls} calls in ${rate.seconds} s. This one was not made; try again in ${wait} s.`,
        wait,
      );
    }
    return undefined;
  }

  /** Resolves with this call's number in the window. A window opens with its first call. */
  add(key: string, windowMs: number): Promise<number> {
    const batch = this.#open.get(key) ?? { calls: 0, before: this.#write(key, windowMs) };
    this.#open.set(key, batch);
    const position = ++batch.calls;
    return batch.before.then((before) => before + position);
  }

  async #secondsLeft(key: string, windowMs: number): Promise<number> {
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
