import { totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";
import { Counts } from "../counts.ts";
import { Failure } from "../errors.ts";

export const MIB = 2 ** 20;
/** With less, a share could not hold the largest request. */
const MIN_BUDGET = 80 * MIB;
/** Someone who holds less than this is not the cause of a shortage. */
const MODEST_BYTES = MIB;

/** The memory that this process may use: the machine's, or its container's if that is less. */
export function availableMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/**
 * Bounds the bytes of the requests and results that a process holds. One owner's requests may take a quarter
 * of it, and everyone's three quarters. Results may go further, since their calls have already run.
 */
export class MemoryBudget {
  readonly limit: number;
  readonly held = new Counts();

  constructor(limit: number) {
    this.limit = limit;
  }

  /** An allocation starts empty. `owner` is a person, or a server where no person is known. */
  allocate(owner: string): Allocation {
    return new Allocation(this, owner);
  }
}

/** The bytes that one request holds. */
export class Allocation {
  readonly owner: string;
  bytes = 0;
  readonly #budget: MemoryBudget;
  #holders = 1;

  constructor(budget: MemoryBudget, owner: string) {
    this.#budget = budget;
    this.owner = owner;
  }

  /** Adds the bytes of work that has not begun, or refuses it. */
  reserve(bytes: number): void {
    const { limit, held } = this.#budget;
    const own = held.get(this.owner);
    if (own >= MODEST_BYTES && own + bytes > limit / 4)
      throw refusal(`your share of ${mebibytes(limit / 4)} for requests and unread replies`);
    if (own + bytes > MODEST_BYTES && held.total + bytes > (limit * 3) / 4)
      throw refusal(`Toolyard's ${mebibytes((limit * 3) / 4)} for everyone's requests and unread replies`);
    this.#add(bytes);
  }

  /** Adds bytes that are already in memory. Returns false, and adds nothing, if they should be dropped. */
  tryKeep(bytes: number): boolean {
    const { limit, held } = this.#budget;
    const own = held.get(this.owner);
    if (own >= limit / 2 || (held.total >= limit && own + bytes > MODEST_BYTES)) return false;
    this.#add(bytes);
    return true;
  }

  keepResult(bytes: number): void {
    if (this.tryKeep(bytes)) return;
    const { limit } = this.#budget;
    throw new Failure(
      "result_dropped",
      `The call ran, but its result was dropped. Results that have not been read may take ${mebibytes(limit / 2)} for one person, and ${mebibytes(limit)} in all. Make fewer large calls at once.`,
    );
  }

  /** Keeps the bytes counted until one more `release`. */
  retain(): void {
    if (this.#holders > 0) this.#holders++;
  }

  release(): void {
    if (this.#holders === 1) this.#add(-this.bytes);
    this.#holders = Math.max(0, this.#holders - 1);
  }

  #add(bytes: number): void {
    if (this.#holders === 0) return;
    this.bytes += bytes;
    this.#budget.held.add(this.owner, bytes);
  }
}

function refusal(limit: string): Failure {
  return new Failure(
    "overloaded",
    `This would pass the limit of ${limit}. Nothing was run. Try again shortly.`,
  );
}

export function mebibytes(bytes: number): string {
  return `${Number((bytes / MIB).toFixed(bytes < 10 * MIB ? 1 : 0))} MiB`;
}

/** This process's budget. Small requests become objects on the heap, so the heap's limit counts too. */
export const memoryBudget = new MemoryBudget(
  Math.max(MIN_BUDGET, Math.min(getHeapStatistics().heap_size_limit / 2, availableMemory() / 4)),
);
