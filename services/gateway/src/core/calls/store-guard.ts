import { Failure, RateLimited } from "@toolyard/base";
import { MAX_FULLNESS, type Store } from "@toolyard/store";
import { isAdmin, type Principal } from "../identity/principal.ts";
import type { RateLimiter } from "./rate-limiter.ts";

const CHECK_MS = 1000;
const CALLS_A_MINUTE = 600;

/** Every call adds to the audit log. As the store fills, this slows calls, and then stops them while admins can still act. */
export class StoreGuard {
  readonly #store: Store;
  readonly #limiter: RateLimiter;
  #fullness = 0;
  #checkedAt = 0;

  constructor(store: Store, limiter: RateLimiter) {
    this.#store = store;
    this.#limiter = limiter;
  }

  /** Returns no promise while the store has room. Otherwise the promise rejects if the call must be refused. */
  admit(principal: Principal): Promise<void> | undefined {
    if (Date.now() - this.#checkedAt > CHECK_MS) void this.#measure();
    return this.#fullness <= MAX_FULLNESS.unlimitedCalls || isAdmin(principal)
      ? undefined
      : this.#ration(principal);
  }

  async #measure(): Promise<void> {
    this.#checkedAt = Date.now();
    // The store reports its own outages.
    const space = await this.#store.space().catch(() => undefined);
    if (space) this.#fullness = space.usedBytes / space.limitBytes;
  }

  async #ration({ person }: Principal): Promise<void> {
    const over = (fullness: number): string => `The store is over ${fullness * 100}% full`;
    if (this.#fullness > MAX_FULLNESS.calls) {
      const message = `${over(MAX_FULLNESS.calls)}, which is the limit for calls. Nothing was run. An admin must make room.`;
      throw new Failure("overloaded", message);
    }
    if ((await this.#limiter.add(`rate:${person}`, 60_000)) <= CALLS_A_MINUTE) return;
    const message = `${over(MAX_FULLNESS.unlimitedCalls)}, so each person has a limit of ${CALLS_A_MINUTE} calls a minute. Nothing was run.`;
    throw new RateLimited(message, 60);
  }
}
