import { HEARTBEAT_MS, slotsForOneServer } from "../protocol/channels.ts";

const EXPIRY_MS = 5 * HEARTBEAT_MS;
const MAX_WORKERS = 10_000;

/** The workers that have sent a heartbeat recently. */
export class WorkerRegistry {
  readonly #workers = new Map<
    string,
    { pool: string; slots: number; expiry: NodeJS.Timeout; seenAt: number }
  >();
  readonly #onChange: (joined: boolean) => void;

  constructor(onChange: (joined: boolean) => void) {
    this.#onChange = onChange;
  }

  count(pool: string): number {
    let count = 0;
    for (const worker of this.#workers.values()) if (worker.pool === pool) count++;
    return count;
  }

  /** How many calls the pool can run for a server that allows `limit` on each worker. */
  slotsFor(pool: string, limit: number): number {
    let slots = 0;
    for (const worker of this.#workers.values())
      if (worker.pool === pool) slots += Math.min(limit, worker.slots);
    return slots;
  }

  recordHeartbeat(worker: string, pool: string, concurrency = Number.MAX_SAFE_INTEGER): void {
    const known = this.#workers.get(worker);
    if (!known && this.#workers.size >= MAX_WORKERS) return;
    const expiry = known?.expiry.refresh() ?? setTimeout(() => this.remove(worker), EXPIRY_MS).unref();
    this.#workers.set(worker, { pool, slots: slotsForOneServer(concurrency), expiry, seenAt: Date.now() });
    // A worker that missed a heartbeat was cut off, and requests to it failed, so it counts as joining again.
    if (!known || Date.now() - known.seenAt > 1.5 * HEARTBEAT_MS) this.#onChange(true);
  }

  remove(worker: string): void {
    clearTimeout(this.#workers.get(worker)?.expiry);
    if (this.#workers.delete(worker)) this.#onChange(false);
  }
}
