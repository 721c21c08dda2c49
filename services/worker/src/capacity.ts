import { Counts, deferred, onAbort } from "@toolyard/base";
import { slotsForOneServer, type WorkQueue } from "@toolyard/dispatch";
import { reservedOf } from "@toolyard/upstream";

interface Waiter {
  queue: WorkQueue;
  resolve(release: () => void): void;
  reject(reason: unknown): void;
}

/**
 * Limits the calls that a worker runs at once, in total and for each server. The last quarter of the
 * slots is for servers with nothing running, so that a flooded server cannot take them all. Jobs leave
 * a quarter of each server's slots, and half of the worker's, to calls.
 */
export class Capacity {
  readonly #total: number;
  readonly #running = new Counts();
  readonly #waiting = new Set<Waiter>();
  #jobs = 0;
  #closeReason: Error | undefined;

  constructor(total: number) {
    this.#total = total;
  }

  get inUse(): number {
    return this.#running.total;
  }

  /** Waits for a slot, and resolves with the function that releases it. */
  async acquire(queue: WorkQueue, signal?: AbortSignal): Promise<() => void> {
    if (this.#closeReason) throw this.#closeReason;
    if (this.#hasRoom(queue)) return this.#occupy(queue);
    const { promise, resolve, reject } = deferred<() => void>();
    const waiter = { queue, resolve, reject };
    this.#waiting.add(waiter);
    return promise.finally(
      signal && onAbort(signal, () => this.#waiting.delete(waiter) && reject(signal.reason)),
    );
  }

  tryAcquire(queue: WorkQueue): (() => void) | undefined {
    return !this.#closeReason && this.#hasRoom(queue) ? this.#occupy(queue) : undefined;
  }

  /** Rejects every wait for a slot, now and later. */
  close(reason: Error): void {
    this.#closeReason = reason;
    for (const waiter of this.#waiting) waiter.reject(reason);
    this.#waiting.clear();
  }

  #hasRoom({ name, limit, slotsOf }: WorkQueue): boolean {
    if (limit === undefined) return true;
    const running = this.#running.get(slotsOf ?? name);
    if (slotsOf && (running >= limit - reservedOf(limit) || this.#jobs >= this.#total / 2)) return false;
    return running < limit && this.inUse < (running === 0 ? this.#total : slotsForOneServer(this.#total));
  }

  #occupy({ name, limit, slotsOf }: WorkQueue): () => void {
    if (limit === undefined) return () => {};
    const count = (change: number): void => {
      this.#running.add(slotsOf ?? name, change);
      if (slotsOf) this.#jobs += change;
    };
    count(1);
    return () => {
      count(-1);
      for (const next of this.#waiting) {
        if (this.#hasRoom(next.queue) && this.#waiting.delete(next)) next.resolve(this.#occupy(next.queue));
      }
    };
  }
}
