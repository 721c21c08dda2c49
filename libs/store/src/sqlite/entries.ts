import { lifetimeOf } from "../lifetime.ts";
import type { StoreEntry } from "../store.ts";
import { StoreError } from "../store-error.ts";
import type { Connection } from "./connection.ts";

/** The size of a scan's batch. It is small because one value can be a job's whole result. */
const SCAN_ROWS = 50;

const LIVE = "(expires_at IS NULL OR expires_at > :now)";

const GET = `
  SELECT value, expires_at FROM entries
  WHERE key = :key AND ${LIVE}
`;
const LIST = `
  SELECT key, value FROM entries
  WHERE key >= :start AND key < :end AND ${LIVE}
  ORDER BY key LIMIT :limit
`;
const PUT = `
  INSERT INTO entries (key, expires_at, value) VALUES (:key, :expiresAt, :value)
  ON CONFLICT (key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value
`;
const TOUCH = `
  UPDATE entries SET expires_at = :expiresAt
  WHERE key = :key AND ${LIVE}
`;
const DELETE = "DELETE FROM entries WHERE key = :key";

type EntryRow = [value: Buffer, expiresAt: number | null];

/** The keyed values of the store. */
export class Entries {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get(key: string): string | undefined {
    return this.#read(key)?.[0].toString();
  }

  set(key: string, value: string | undefined, ttlMs?: number): void {
    this.#connection.write(() => this.#put(key, value, expiryAfter(ttlMs)));
  }

  list(prefix: string): StoreEntry[] {
    return this.#range(prefix, prefix, -1);
  }

  async *scan(): AsyncIterable<StoreEntry[]> {
    let batch = this.#range("", "", SCAN_ROWS);
    for (let last = batch.at(-1); last; last = batch.at(-1)) {
      yield batch;
      batch = this.#range("", `${last.key}\0`, SCAN_ROWS);
    }
  }

  compareAndSet(
    key: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs?: number | "keep",
  ): boolean {
    return this.#connection.write(() => {
      const [value, expiresAt = null] = this.#read(key) ?? [];
      if (value?.toString() !== expected) return false;
      this.#put(key, next, ttlMs === "keep" ? expiresAt : expiryAfter(ttlMs));
      return true;
    });
  }

  touch(key: string, ttlMs: number): boolean {
    return this.#connection.write(() => {
      const parameters = { key: Buffer.from(key), expiresAt: expiryAfter(ttlMs), now: Date.now() };
      return this.#connection.run(TOUCH, parameters) > 0;
    });
  }

  increment(key: string, ttlMs: number, by = 1): number {
    return this.#connection.write(() => {
      const [value, expiresAt] = this.#read(key) ?? ["0", expiryAfter(ttlMs)];
      const digits = value.toString();
      if (!/^-?\d+$/.test(digits)) {
        throw new StoreError(
          "Cannot increment a value that is not a whole number. Give the counter its own key.",
        );
      }
      const count = Number(digits) + by;
      this.#put(key, String(count), expiresAt);
      return count;
    });
  }

  /** The entries with the prefix, from the key `first` on. A `limit` of -1 means all of them. */
  #range(prefix: string, first: string, limit: number): StoreEntry[] {
    // No UTF-8 text contains this byte, so it sorts after every key with the prefix.
    const end = Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)]);
    const parameters = { start: Buffer.from(first), end, limit, now: Date.now() };
    const rows = this.#connection.rows<[Buffer, Buffer]>(LIST, parameters);
    return rows.map(([key, value]) => ({ key: key.toString(), value: value.toString() }));
  }

  #read(key: string): EntryRow | undefined {
    return this.#connection.row<EntryRow>(GET, { key: Buffer.from(key), now: Date.now() });
  }

  #put(key: string, value: string | undefined, expiresAt: number | null): void {
    if (value === undefined) {
      this.#connection.run(DELETE, { key: Buffer.from(key) });
    } else {
      this.#connection.run(PUT, { key: Buffer.from(key), expiresAt, value: Buffer.from(value) });
    }
  }
}

function expiryAfter(ttlMs: number | undefined): number | null {
  return ttlMs === undefined ? null : Date.now() + lifetimeOf(ttlMs);
}
