import type { Reservation } from "./reservation.ts";

/** How long a reservation is reused. Then its calls go through the queue again, which rebalances them. */
const REUSE_MS = 1000;

/**
 * Reservations that are free for another call with the same key, like an HTTP client's idle connections. An
 * idle reservation holds no slot at its worker, which declines the next call if it is full.
 */
export class IdleReservations {
  readonly #idle = new Map<string, Set<Reservation>>();

  take(key: string): Reservation | undefined {
    const [reusable] = this.#idle.get(key) ?? [];
    if (reusable) this.#remove(key, reusable);
    return reusable;
  }

  /** Adds `recycle` to a new reservation. */
  makeReusable(key: string, granted: Reservation): Reservation {
    let isExpired = false;
    const recycle = (): void => {
      if (isExpired) granted.release();
      else this.#idle.set(key, (this.#idle.get(key) ?? new Set()).add(reusable));
    };
    // Once a call has run there, its placement must not be undone.
    const reusable: Reservation = { ...granted, recycle, undoPlacement: undefined };
    setTimeout(() => {
      isExpired = true;
      if (this.#remove(key, reusable)) granted.release();
    }, REUSE_MS).unref();
    return { ...granted, recycle };
  }

  #remove(key: string, reusable: Reservation): boolean {
    const idle = this.#idle.get(key);
    const wasIdle = idle?.delete(reusable) ?? false;
    if (idle?.size === 0) this.#idle.delete(key);
    return wasIdle;
  }
}
