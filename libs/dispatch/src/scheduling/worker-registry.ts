import { HEARTBEAT_MS, slotsForOneServer } from "../protocol/channels.ts";

const EXPIRY_MS = 10_000;
/** A worker that was silent for this long was cut off, and requests to it failed. */
const CUT_OFF_MS = 3000;
/** A call that is sent to a frozen worker has an unknown outcome, so this bounds how long that can happen. */
const RESPONSIVE_MS = 2 * HEARTBEAT_MS;
const MAX_WORKERS = 10_000;

interface Heartbeat {
  worker: string;
  pool: string;
  concurrency?: number;
  takesDirectCalls?: boolean;
}

interface KnownWorker {
  pool: string;
  slots: number;
  takesDirectCalls: boolean;
  seenAt: number;
  expiry: NodeJS.Timeout;
}

/** The workers that have sent a heartbeat recently. */
export class WorkerRegistry {
  readonly #workers = new Map<string, KnownWorker>();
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

  /** Whether a call may be sent to the worker without asking it first. */
  isResponsive(worker: string): boolean {
    const known = this.#workers.get(worker);
    return known?.takesDirectCalls === true && performance.now() - known.seenAt < RESPONSIVE_MS;
  }

  responsiveIn(pool: string): string[] {
    const workers: string[] = [];
    for (const [worker, known] of this.#workers)
      if (known.pool === pool && this.isResponsive(worker)) workers.push(worker);
    return workers;
  }

  recordHeartbeat({ worker, pool, concurrency, takesDirectCalls = false }: Heartbeat): void {
    const known = this.#workers.get(worker);
    if (!known && this.#workers.size >= MAX_WORKERS) return;
    const expiry = known?.expiry.refresh() ?? setTimeout(() => this.remove(worker), EXPIRY_MS).unref();
    const slots = slotsForOneServer(concurrency ?? Number.MAX_SAFE_INTEGER);
    const seenAt = performance.now();
    this.#workers.set(worker, { pool, slots, takesDirectCalls, seenAt, expiry });
    // A worker that was cut off counts as joining again.
    if (!known || seenAt - known.seenAt > CUT_OFF_MS) this.#onChange(true);
  }

  remove(worker: string): void {
    clearTimeout(this.#workers.get(worker)?.expiry);
    if (this.#workers.delete(worker)) this.#onChange(false);
  }
}
