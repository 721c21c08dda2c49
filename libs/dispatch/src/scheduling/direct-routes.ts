import { Counts } from "@toolyard/base";
import type { Reservation } from "./reservation.ts";
import type { WorkerRegistry } from "./worker-registry.ts";

/** A call that this many workers have declined waits in the queue, since the others are probably full too. */
const MAX_TRIES = 2;

/**
 * Chooses the worker to which a call is sent with no ticket. Such a route holds no slot, so a worker that is
 * full or stopping declines the call. `tried` has the workers that were already chosen for the call.
 */
export class DirectRoutes {
  readonly #registry: WorkerRegistry;
  /** By worker, the calls that were sent this way and have not ended. */
  readonly #running = new Counts();
  /** By queue, how many routes it has had. A count for all queues could keep one server on one worker. */
  readonly #turns = new Map<string, number>();

  constructor(registry: WorkerRegistry) {
    this.#registry = registry;
  }

  /** Chooses the least busy worker of the pool. Those that are equally busy take turns. */
  toAny({ pool, name }: { pool: string; name: string }, tried: Set<string>): Reservation | undefined {
    const workers = this.#registry.responsiveIn(pool).filter((worker) => !tried.has(worker));
    const fewest = Math.min(...workers.map((worker) => this.#running.get(worker)));
    const leastBusy = workers.filter((worker) => this.#running.get(worker) === fewest);
    const turn = this.#turns.get(name) ?? 0;
    this.#turns.set(name, turn + 1);
    const worker = leastBusy[turn % leastBusy.length];
    return worker === undefined ? undefined : this.to(worker, tried);
  }

  to(worker: string, tried: Set<string>): Reservation | undefined {
    if (tried.has(worker) || tried.size >= MAX_TRIES || !this.#registry.isResponsive(worker))
      return undefined;
    tried.add(worker);
    this.#running.add(worker, 1);
    return { worker, desk: worker, isDirect: true, release: () => this.#running.add(worker, -1) };
  }
}
