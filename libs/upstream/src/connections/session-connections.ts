import { Failure } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Connection } from "../client/connection.ts";
import type { Lease } from "./lease.ts";

interface SessionConnection {
  connection: Connection;
  person: string;
  leases: number;
  idleMs: number;
  idleTimer?: NodeJS.Timeout;
}

/** The connections that each belong to one caller, limited in number and closed when idle. */
export class SessionConnections {
  readonly #server: ServerConfig;
  readonly #entries = new Map<string, SessionConnection>();

  constructor(server: ServerConfig) {
    this.#server = server;
  }

  lease(key: string, person: string, idleMs: number, open: () => Connection): Lease {
    const entry = this.#find(key) ?? this.#add(key, person, idleMs, open);
    entry.leases++;
    clearTimeout(entry.idleTimer);
    const release = (): void => {
      if (--entry.leases > 0) return;
      if (entry.connection.serverInfo)
        entry.idleTimer = setTimeout(() => this.#drop(key, entry), entry.idleMs).unref();
      else this.#drop(key, entry);
    };
    return { connection: entry.connection, release };
  }

  /** Closes the caller's connection, as soon as nothing is using it. */
  release(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    entry.idleMs = 0;
    if (entry.leases === 0) this.#drop(key, entry);
  }

  releasePerson(person: string): void {
    for (const [key, entry] of this.#entries) if (entry.person === person) this.#drop(key, entry);
  }

  #find(key: string): SessionConnection | undefined {
    const entry = this.#entries.get(key);
    if (!entry || entry.connection.isOpen) return entry;
    this.#entries.delete(key);
    const { kind, serverInfo } = entry.connection;
    // A remote server manages its own state, so it just gets a new handshake. A process's state is lost.
    if (!kind.startsProcess || !serverInfo || entry.idleMs === 0) return undefined;
    throw new Failure(
      "state_lost",
      `Your session with server "${this.#server.name}" ended, and its state is gone. This call was not run; the next one starts a new session.`,
    );
  }

  #add(key: string, person: string, idleMs: number, open: () => Connection): SessionConnection {
    const { name, maxSessions, idleTimeoutSeconds } = this.#server;
    const live = [...this.#entries.values()].filter(({ connection }) => connection.isOpen);
    if (live.length >= maxSessions) {
      throw new Failure(
        "overloaded",
        `Server "${name}" already has ${maxSessions} sessions (max_sessions). One ends after ${idleTimeoutSeconds} s unused.`,
      );
    }
    const entry = { connection: open(), person, leases: 0, idleMs };
    this.#entries.set(key, entry);
    return entry;
  }

  #drop(key: string, entry: SessionConnection): void {
    clearTimeout(entry.idleTimer);
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
    void entry.connection.close();
  }
}
