import type { Connection } from "../connection.ts";
import type { Lease } from "./lease.ts";

/** Starting a process takes the CPU that a quick call needs, so the call gets this much head start. */
const HEAD_START_MS = 50;

/** Connections that no call has used, started ahead of need while their server is in recent use. */
export class Spares {
  readonly #open: () => Connection;
  readonly #wanted: number;
  readonly #idleMs: number;
  readonly #onTake: (isHit: boolean) => void;
  #ready: Connection[] = [];
  #refill: NodeJS.Timeout | undefined;
  /** Runs while the server is in recent use. */
  #inUse: NodeJS.Timeout | undefined;

  constructor(open: () => Connection, wanted: number, idleMs: number, onTake: (isHit: boolean) => void) {
    this.#open = open;
    this.#wanted = wanted;
    this.#idleMs = idleMs;
    this.#onTake = onTake;
  }

  /** A connection that is now the taker's alone. */
  take(): Connection {
    const spare = this.#next();
    const connection = spare ?? this.#open();
    if (this.#wanted === 0) return connection;
    this.#onTake(spare?.greeting !== undefined);
    clearTimeout(this.#inUse);
    this.#inUse = setTimeout(() => this.clear(), this.#idleMs).unref();
    // A server that fails to start is not started a second time for nothing.
    connection.ready.then(
      () => this.#refillSoon(),
      () => {},
    );
    return connection;
  }

  /** A connection for discovery. Listing is not a call, so it can be a spare afterwards. */
  borrow(): Lease {
    const connection = this.#next() ?? this.#open();
    const release = (): void => {
      if (this.#inUse && this.#ready.length < this.#wanted) this.#ready.push(connection);
      else void connection.close();
    };
    return { connection, exclusive: false, release };
  }

  clear(): void {
    clearTimeout(this.#inUse);
    this.#inUse = undefined;
    for (const connection of this.#ready.splice(0)) void connection.close();
  }

  #next(): Connection | undefined {
    this.#ready = this.#ready.filter((connection) => connection.isOpen);
    return this.#ready.shift();
  }

  #refillSoon(): void {
    this.#refill ??= setTimeout(() => {
      this.#refill = undefined;
      try {
        while (this.#inUse && this.#ready.length < this.#wanted) this.#ready.push(this.#open());
      } catch {
        // The next call meets the same obstacle, and has a caller to tell.
      }
    }, HEAD_START_MS).unref();
  }
}
