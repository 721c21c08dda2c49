import { backoffMs, Failure, upToEntries } from "@toolyard/base";
import { LRUCache } from "lru-cache";

/** A failure this long after the previous one starts the count again. */
const RESET_AFTER_MS = 10 * 60_000;

interface Failures {
  count: number;
  last: Failure;
  nextTryAt: number;
}

/** Spares an issuer whose refreshes keep failing. One failure alone delays nothing, unless it asks for a delay. */
export class RefreshBackoff {
  readonly #byGrant = new LRUCache<string, Failures>(upToEntries(10_000));

  recordFailure(grantId: string, last: Failure): void {
    const earlier = this.#byGrant.get(grantId);
    const count = earlier && Date.now() < earlier.nextTryAt + RESET_AFTER_MS ? earlier.count + 1 : 1;
    const asked = last.retryAfterSeconds ?? 0;
    const waitMs = count === 1 ? asked * 1000 : backoffMs(count - 1, asked);
    this.#byGrant.set(grantId, { count, last, nextTryAt: Date.now() + waitMs });
  }

  recordSuccess(grantId: string): void {
    this.#byGrant.delete(grantId);
  }

  /** The last failure, while it is too soon to try again. */
  failureOf(grantId: string): Failure | undefined {
    const { last, nextTryAt = 0 } = this.#byGrant.get(grantId) ?? {};
    const seconds = Math.ceil((nextTryAt - Date.now()) / 1000);
    if (!last || seconds <= 0) return undefined;
    return new Failure(last.kind, last.message, last.kind === "unavailable" ? seconds : undefined);
  }
}
