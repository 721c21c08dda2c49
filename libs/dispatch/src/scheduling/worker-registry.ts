import { HEARTBEAT_MS } from "../protocol/channels.ts";

const EXPIRY_MS = 5 * HEARTBEAT_MS;
const MAX_WORKERS = 10_000;

/** The workers that have sent a heartbeat recently. */
export class WorkerRegistry {
  readonly #workers = new Map<string, { pool: string; expiry: NodeJS.Timeout; seenAt: number }>();
  readonly #onChange: (joined: boolean) => void;

  constructor(onChange: (joined: boolean) => void) {
    this.#onChange = onChange;
  }

  count(pool: string): number {
    let count = 0;
    for (const worker of this.#workers.values()) if (worker.pool === pool) count++;
    return count;
  }

  recordHeartbeat(worker: string, pool: string): void {
    const known = this.#workers.get(worker);
    if (!known && this.#workers.size >= MAX_WORKERS) return;
    const expiry = known?.expiry.refresh() ?? setTimeout(() => this.remove(worker), EXPIRY_MS).unref();
    this.#workers.set(worker, { pool, expiry, seenAt: Date.now() });
    // A worker that missed a heartbeat was cut off, and requests to it failed, so it counts as joining again.
    if (!known || Date.now() - known.seenAt > 1.5 * HEARTBEAT_MS) this.#onChange(true);
  }

  remove(worker: string): void {
    clearTimeout(this.#workers.get(worker)?.expiry);
    if (this.#workers.delete(worker)) this.#onChange(false);
  }
}
