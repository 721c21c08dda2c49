import type { Reservation } from "./tickets.ts";

/** How long a claim serves. Then its calls go through the queue again, which shares them out anew. */
const KEEP_MS = 1000;

/**
 * Claims that are free for another call, as an HTTP client keeps connections. A kept claim holds no
 * place at its worker, which declines the call if it has no room. Calls with one key may share them.
 */
export class KeptClaims {
  readonly #idle = new Map<string, Set<Reservation>>();

  take(key: string): Reservation | undefined {
    const [kept] = this.#idle.get(key) ?? [];
    if (kept) this.#remove(key, kept);
    return kept;
  }

  /** Gives a new reservation the `keep` that brings it here after a call. */
  adopt(key: string, granted: Reservation): Reservation {
    let isExpired = false;
    const keep = (): void => {
      if (isExpired) granted.release();
      else this.#idle.set(key, (this.#idle.get(key) ?? new Set()).add(kept));
    };
    // Once a call has run there, its placement must not be undone.
    const kept: Reservation = { ...granted, keep, undo: undefined };
    setTimeout(() => {
      isExpired = true;
      if (this.#remove(key, kept)) granted.release();
    }, KEEP_MS).unref();
    return { ...granted, keep };
  }

  #remove(key: string, kept: Reservation): boolean {
    const idle = this.#idle.get(key);
    const wasIdle = idle?.delete(kept) ?? false;
    if (idle?.size === 0) this.#idle.delete(key);
    return wasIdle;
  }
}
