import { InFlight, settlesWithin } from "@toolyard/base";
import type { AccessCache } from "./access-cache.ts";

const TICK_MS = 400;
/** Every open request is checked this often, even if no change was announced. */
const FULL_ROUND_MS = 30_000;

interface OpenRequest {
  expiresAt?: number;
  recheck(): Promise<void>;
}

/** Checks requests that are still open, such as streams, soon after anyone's access has changed. */
export class AccessRechecker {
  readonly #cache: AccessCache;
  readonly #open = new InFlight<OpenRequest>();
  #timer: NodeJS.Timeout | undefined;
  #last: { version: string | undefined; at: number; isSettled: boolean } | undefined;

  constructor(cache: AccessCache) {
    this.#cache = cache;
  }

  /** `afterRound` runs each time that every open request has been checked. */
  start(afterRound: () => Promise<void>): void {
    // The store reports its own outages, and the next tick tries again.
    const tick = (): Promise<unknown> =>
      this.#tick(afterRound)
        .catch(() => {})
        .then(() => this.#timer?.refresh());
    this.#timer = setTimeout(tick, TICK_MS).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Returns the function to call when the request has ended. */
  add(request: OpenRequest): () => void {
    return this.#open.add(request);
  }

  async #tick(afterRound: () => Promise<void>): Promise<void> {
    const version = await this.#cache.version();
    const [at, last] = [Date.now(), this.#last];
    // A second round catches a request that was being authenticated as the change came.
    const isDue = !last?.isSettled || last.version !== version || at - last.at > FULL_ROUND_MS;
    const due = [...this.#open].filter(
      ({ expiresAt = Number.POSITIVE_INFINITY }) => isDue || expiresAt <= at,
    );
    // A recheck may wait for the identity provider, which must not delay the next round.
    await settlesWithin(Promise.all(due.map((request) => request.recheck())), TICK_MS);
    if (!isDue) return;
    await afterRound();
    this.#last = { version, at, isSettled: last?.version === version };
  }
}
