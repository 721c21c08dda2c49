import { deferred, onAbort } from "@toolyard/base";
import type { Lane } from "@toolyard/dispatch";

interface Waiter {
  lane: Lane;
  admit(): void;
  refuse(reason: unknown): void;
}

/**
 * How many calls a worker runs at once, in all and for each server. The last quarter is kept for
 * servers with nothing running, so that a flooded one cannot take it all.
 */
export class Capacity {
  readonly #total: number;
  readonly #held = new Map<string, number>();
  readonly #waiting = new Set<Waiter>();
  #inUse = 0;
  #closed: Error | undefined;

  constructor(total: number) {
    this.#total = total;
  }

  get inUse(): number {
    return this.#inUse;
  }

  /** Resolves with the function that gives the place back. */
  async take(lane: Lane, signal?: AbortSignal): Promise<() => void> {
    if (this.#closed) throw this.#closed;
    if (this.#fits(lane)) return this.#hold(lane);
    const place = deferred<() => void>();
    const waiter = { lane, admit: () => place.resolve(this.#hold(lane)), refuse: place.reject };
    this.#waiting.add(waiter);
    const forget =
      signal && onAbort(signal, () => this.#waiting.delete(waiter) && waiter.refuse(signal.reason));
    return place.promise.finally(forget);
  }

  takeNow(lane: Lane): (() => void) | undefined {
    return !this.#closed && this.#fits(lane) ? this.#hold(lane) : undefined;
  }

  /** Refuses all who wait for a place, now and later. */
  close(reason: Error): void {
    this.#closed = reason;
    for (const waiter of this.#waiting) waiter.refuse(reason);
    this.#waiting.clear();
  }

  #fits({ name, limit }: Lane): boolean {
    if (limit === undefined) return true;
    const held = this.#held.get(name) ?? 0;
    const kept = held === 0 ? 0 : Math.ceil(this.#total / 4);
    return held < limit && this.#inUse < this.#total - kept;
  }

  #hold({ name, limit }: Lane): () => void {
    if (limit === undefined) return () => {};
    this.#count(name, 1);
    return () => {
      this.#count(name, -1);
      for (const waiter of this.#waiting) {
        if (this.#fits(waiter.lane) && this.#waiting.delete(waiter)) waiter.admit();
      }
    };
  }

  #count(name: string, change: number): void {
    this.#inUse += change;
    const held = (this.#held.get(name) ?? 0) + change;
    if (held === 0) this.#held.delete(name);
    else this.#held.set(name, held);
  }
}
