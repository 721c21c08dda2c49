import { Counts, Failure, onAbort } from "@toolyard/base";
import type { Call } from "./call.ts";
import { asUnsent } from "./call-timeout.ts";

/** A server counts as shared for this long after a second person has called it. */
const SHARED_MS = 60 * 60_000;

type Claimant = Pick<Call, "person" | "isJob">;

export interface Slots {
  running: number;
  waiting: number;
}

interface Waiter {
  admit(): void;
  refuse(reason: unknown): void;
}

/** How many of the slots are kept from jobs, and from a person who already has the rest. */
export function reservedOf(slots: number): number {
  return slots > 1 ? Math.ceil(slots / 4) : 0;
}

/**
 * One server's concurrency limit, and the bounded queue in front of it. Calls go before jobs, and a free slot
 * goes to whoever has the fewest.
 */
export class ConcurrencyLimit {
  readonly #server: string;
  readonly #slots: () => Slots;
  readonly #keepsReserve: boolean;
  readonly #running = { calls: new Counts(), jobs: new Counts() };
  /** By person, in the order in which they were last served. */
  readonly #waiting = { calls: new Map<string, Set<Waiter>>(), jobs: new Map<string, Set<Waiter>>() };
  #waitingCalls = 0;
  #last = { person: "", at: 0, anotherAt: 0 };

  /** Without `keepsReserve`, any call may take any free slot. */
  constructor(server: string, slots: () => Slots, keepsReserve = true) {
    this.#server = server;
    this.#slots = slots;
    this.#keepsReserve = keepsReserve;
  }

  /** Returns no promise when a slot is free, so that the common case does not wait. */
  acquire(claimant: Claimant, signal: AbortSignal): Promise<void> | undefined {
    const { person, isJob } = claimant;
    const last = this.#last;
    this.#last = { person, at: Date.now(), anotherAt: person === last.person ? last.anotherAt : last.at };
    this.admitWaiters();
    if (this.#mayStart(claimant)) return void this.#running[kindOf(claimant)].add(person, 1);
    // Each person has only one job waiting for a server, so jobs need no bound here.
    if (!isJob && this.#waitingCalls >= this.#slots().waiting) this.#makeRoomFor(person);
    return this.#wait(claimant, signal);
  }

  release(claimant: Claimant): void {
    this.#running[kindOf(claimant)].add(claimant.person, -1);
    this.admitWaiters();
  }

  /** How many slots the person's calls have, or their jobs. */
  heldBy(claimant: Claimant): number {
    return this.#running[kindOf(claimant)].get(claimant.person);
  }

  /** Call this if the number of slots has grown. */
  admitWaiters(): void {
    for (let next = this.#next(); next; next = this.#next()) next.admit();
  }

  #next(): Waiter | undefined {
    for (const isJob of [false, true]) {
      let best: { held: number; waiters: Set<Waiter> } | undefined;
      for (const [person, waiters] of this.#waiting[kindOf({ isJob })]) {
        const held = this.heldBy({ person, isJob });
        if ((!best || held < best.held) && this.#mayStart({ person, isJob })) best = { held, waiters };
      }
      if (best) return best.waiters.values().next().value;
    }
    return undefined;
  }

  #mayStart(claimant: Claimant): boolean {
    const slots = this.#slots().running;
    const free = slots - this.#running.calls.total - this.#running.jobs.total;
    const reserved = this.#keepsReserve ? reservedOf(slots) : 0;
    if (free <= 0 || free > reserved) return free > 0;
    if (claimant.isJob) return free > 1 && this.heldBy(claimant) === 0;
    const { person, at, anotherAt } = this.#last;
    const isAlone = Date.now() - (person === claimant.person ? anotherAt : at) > SHARED_MS;
    return isAlone || this.heldBy(claimant) < slots - reserved;
  }

  #wait(claimant: Claimant, signal: AbortSignal): Promise<void> {
    const { person, isJob } = claimant;
    const byPerson = this.#waiting[kindOf(claimant)];
    const waiters = byPerson.get(person) ?? new Set();
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        removeAbortListener();
        waiters.delete(waiter);
        if (!isJob) this.#waitingCalls--;
        if (waiters.size === 0) byPerson.delete(person);
      };
      const waiter: Waiter = {
        admit: () => {
          leave();
          if (byPerson.delete(person)) byPerson.set(person, waiters);
          this.#running[kindOf(claimant)].add(person, 1);
          resolve();
        },
        refuse(reason) {
          leave();
          reject(reason);
        },
      };
      byPerson.set(person, waiters.add(waiter));
      if (!isJob) this.#waitingCalls++;
      const removeAbortListener = onAbort(signal, () => waiter.refuse(asUnsent(signal.reason)));
    });
  }

  /** Refuses the newest call of whoever has the most waiting, which may be the one that has just come. */
  #makeRoomFor(person: string): void {
    const { running, waiting } = this.#slots();
    const refusal = new Failure(
      "overloaded",
      `Server "${this.#server}" is busy: ${running} calls can run (max_concurrency) and ${waiting} are waiting (max_queue). Try again shortly.`,
    );
    let longest = new Set<Waiter>();
    for (const waiters of this.#waiting.calls.values()) if (waiters.size > longest.size) longest = waiters;
    if (longest.size <= (this.#waiting.calls.get(person)?.size ?? 0) + 1) throw refusal;
    [...longest].at(-1)?.refuse(refusal);
  }
}

function kindOf({ isJob }: Pick<Claimant, "isJob">): "calls" | "jobs" {
  return isJob ? "jobs" : "calls";
}
