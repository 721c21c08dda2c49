import { Failure } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Connection } from "../connection.ts";
import type { Lease } from "./lease.ts";

interface Entry {
  connection: Connection;
  leases: number;
  idleMs: number;
  idle?: NodeJS.Timeout;
}

/** Connections that are kept for one caller each, capped in number and closed when idle. */
export class SessionConnections {
  readonly #server: ServerConfig;
  readonly #entries = new Map<string, Entry>();

  constructor(server: ServerConfig) {
    this.#server = server;
  }

  lease(key: string, idleMs: number, open: () => Connection): Lease {
    const entry = this.#find(key) ?? this.#add(key, idleMs, open);
    entry.leases++;
    clearTimeout(entry.idle);
    const release = (): void => {
      if (--entry.leases > 0) return;
      if (entry.connection.greeting)
        entry.idle = setTimeout(() => this.#drop(key, entry), entry.idleMs).unref();
      else this.#drop(key, entry);
    };
    return { connection: entry.connection, exclusive: false, release };
  }

  /** Closes the caller's connection, as soon as nothing is using it. */
  release(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    entry.idleMs = 0;
    if (entry.leases === 0) this.#drop(key, entry);
  }

  #find(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    if (!entry || entry.connection.isOpen) return entry;
    this.#entries.delete(key);
    // A remote server that restarts is greeted anew; only a process's state is ours to answer for.
    if (this.#server.transport !== "stdio" || !entry.connection.greeting || entry.idleMs === 0)
      return undefined;
    throw new Failure(
      "state_lost",
      `Your session with server "${this.#server.name}" ended, and its state is gone. This call was not run; the next one starts a new session.`,
    );
  }

  #add(key: string, idleMs: number, open: () => Connection): Entry {
    const { name, maxSessions, idleTimeoutSeconds } = this.#server;
    const live = [...this.#entries.values()].filter(({ connection }) => connection.isOpen);
    if (live.length >= maxSessions) {
      throw new Failure(
        "overloaded",
        `Server "${name}" already has ${maxSessions} sessions (max_sessions). One ends after ${idleTimeoutSeconds} s unused.`,
      );
    }
    const entry = { connection: open(), leases: 0, idleMs };
    this.#entries.set(key, entry);
    return entry;
  }

  #drop(key: string, entry: Entry): void {
    clearTimeout(entry.idle);
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
    void entry.connection.close();
  }
}
