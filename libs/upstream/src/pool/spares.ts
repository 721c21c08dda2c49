import type { Era } from "@toolyard/mcp";
import type { Connection } from "../connection.ts";
import type { Lease } from "./lease.ts";

/** Starting a process takes the CPU that a quick call needs, so the call gets this much head start. */
const HEAD_START_MS = 50;

/** Connections that no call has used, started ahead of need in each era that is in recent use. */
export class Spares {
  readonly #open: (era: Era) => Connection;
  readonly #wanted: number;
  readonly #idleMs: number;
  readonly #onTake: (isHit: boolean) => void;
  #ready: Connection[] = [];
  #refill: NodeJS.Timeout | undefined;
  /** Each timer runs while its era is in recent use. */
  readonly #inUse = new Map<Era, NodeJS.Timeout>();

  constructor(
    open: (era: Era) => Connection,
    wanted: number,
    idleMs: number,
    onTake: (isHit: boolean) => void,
  ) {
    this.#open = open;
    this.#wanted = wanted;
    this.#idleMs = idleMs;
    this.#onTake = onTake;
  }

  /** A connection that is now the taker's alone. */
  take(era: Era, isReplaced = true): Connection {
    const spare = this.#next(era);
    const connection = spare ?? this.#open(era);
    if (this.#wanted === 0) return connection;
    this.#onTake(spare?.greeting !== undefined);
    if (!isReplaced) return connection;
    // A server that fails to start is not started a second time for nothing.
    connection.ready.then(
      (greeting) => this.#refillSoon(greeting.era),
      () => {},
    );
    return connection;
  }

  /** A connection for discovery. Listing is not a call, so it can be a spare afterwards. */
  borrow(era: Era): Lease {
    const connection = this.#next(era) ?? this.#open(era);
    const release = (): void => {
      if (this.#lacks(connection.era)) this.#ready.push(connection);
      else void connection.close();
    };
    return { connection, exclusive: false, release };
  }

  clear(): void {
    for (const era of this.#inUse.keys()) this.#clear(era);
  }

  #clear(era: Era): void {
    clearTimeout(this.#inUse.get(era));
    this.#inUse.delete(era);
    const isWanted = (connection: Connection): boolean => this.#inUse.has(connection.era);
    for (const connection of this.#ready) if (!isWanted(connection)) void connection.close();
    this.#ready = this.#ready.filter(isWanted);
  }

  #next(era: Era): Connection | undefined {
    const next = this.#ready.find((connection) => connection.isOpen && connection.era === era);
    this.#ready = this.#ready.filter((connection) => connection.isOpen && connection !== next);
    return next;
  }

  #lacks(era: Era): boolean {
    return this.#inUse.has(era) && this.#ready.filter((spare) => spare.era === era).length < this.#wanted;
  }

  #refillSoon(used: Era): void {
    clearTimeout(this.#inUse.get(used));
    this.#inUse.set(used, setTimeout(() => this.#clear(used), this.#idleMs).unref());
    this.#refill ??= setTimeout(() => {
      this.#refill = undefined;
      try {
        for (const era of this.#inUse.keys()) while (this.#lacks(era)) this.#ready.push(this.#open(era));
      } catch {
        // The next call meets the same obstacle, and has a caller to tell.
      }
    }, HEAD_START_MS).unref();
  }
}
