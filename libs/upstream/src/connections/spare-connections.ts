import type { Era } from "@toolyard/mcp";
import type { Connection } from "../client/connection.ts";
import type { Lease } from "./lease.ts";

/** Starting a process uses the CPU that a quick call needs, so a replacement starts this much later. */
const REFILL_DELAY_MS = 50;

interface SpareOptions {
  open(era: Era): Connection;
  /** How many spares each era gets. */
  count: number;
  /** An era that has been unused for this long loses its spares. */
  idleMs: number;
  onTake(isHit: boolean): void;
}

/** Connections that no call has used, started in advance for each era that is in recent use. */
export class SpareConnections {
  readonly #options: SpareOptions;
  #ready: Connection[] = [];
  #refill: NodeJS.Timeout | undefined;
  /** Each timer runs while its era is in recent use. */
  readonly #inUse = new Map<Era, NodeJS.Timeout>();

  constructor(options: SpareOptions) {
    this.#options = options;
  }

  /** Returns a spare or a new connection, which from now on belongs to the caller. */
  take(era: Era, isReplaced = true): Connection {
    const spare = this.#takeReady(era);
    const connection = spare ?? this.#options.open(era);
    if (this.#options.count === 0) return connection;
    this.#options.onTake(spare?.serverInfo !== undefined);
    if (!isReplaced) return connection;
    // A server that fails to start gets no replacement, which would fail too.
    connection.ready.then(
      (serverInfo) => this.#refillSoon(serverInfo.era),
      () => {},
    );
    return connection;
  }

  /** Lends a connection for discovery. Listing leaves no state, so the connection can be a spare afterwards. */
  borrow(era: Era): Lease {
    const connection = this.#takeReady(era) ?? this.#options.open(era);
    const release = (): void => {
      if (this.#needsSpare(connection.era)) this.#ready.push(connection);
      else void connection.close();
    };
    return { connection, release };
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

  #takeReady(era: Era): Connection | undefined {
    const next = this.#ready.find((connection) => connection.isOpen && connection.era === era);
    this.#ready = this.#ready.filter((connection) => connection.isOpen && connection !== next);
    return next;
  }

  #needsSpare(era: Era): boolean {
    const ready = this.#ready.filter((spare) => spare.era === era);
    return this.#inUse.has(era) && ready.length < this.#options.count;
  }

  #refillSoon(used: Era): void {
    clearTimeout(this.#inUse.get(used));
    this.#inUse.set(used, setTimeout(() => this.#clear(used), this.#options.idleMs).unref());
    this.#refill ??= setTimeout(() => {
      this.#refill = undefined;
      try {
        for (const era of this.#inUse.keys())
          while (this.#needsSpare(era)) this.#ready.push(this.#options.open(era));
      } catch {
        // The next call gets the same error, and reports it to its caller.
      }
    }, REFILL_DELAY_MS).unref();
  }
}
