import { InFlight } from "@toolyard/base";
import type { AccessCache } from "./access-cache.ts";

const TICK_MS = 400;
/** Everything is checked this often even if nothing was announced. */
const EVERY_MS = 30_000;

interface Held {
  expiresAt?: number;
  recheck(): Promise<void>;
}

/** Checks again, soon after access has changed, what was let in before and still goes on. */
export class Rechecks {
  readonly #cache: AccessCache;
  readonly #afterwards: () => Promise<void>;
  readonly #held = new InFlight<Held>();
  #timer: NodeJS.Timeout | undefined;
  #last: { version: string | undefined; at: number; isSettled: boolean } | undefined;

  constructor(cache: AccessCache, afterwards: () => Promise<void>) {
    this.#cache = cache;
    this.#afterwards = afterwards;
  }

  start(): void {
    // The store reports its own outages, and the next tick tries again.
    const tick = (): Promise<unknown> =>
      this.#tick()
        .catch(() => {})
        .then(() => this.#timer?.refresh());
    this.#timer = setTimeout(tick, TICK_MS).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Returns the function to call when it has ended. */
  add(held: Held): () => void {
    return this.#held.add(held);
  }

  async #tick(): Promise<void> {
    const version = await this.#cache.version();
    const [at, last] = [Date.now(), this.#last];
    // A request that was being let in as the change came is caught by a second round.
    const isDue = !last?.isSettled || last.version !== version || at - last.at > EVERY_MS;
    const due = [...this.#held].filter(
      ({ expiresAt = Number.POSITIVE_INFINITY }) => isDue || expiresAt <= at,
    );
    await Promise.all(due.map((held) => held.recheck()));
    if (!isDue) return;
    await this.#afterwards();
    this.#last = { version, at, isSettled: last?.version === version };
  }
}
