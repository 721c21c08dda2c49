import { lifetimeOf } from "../lifetime.ts";
import { StoreError } from "../store-error.ts";
import type { Connection } from "./connection.ts";

const LIVE = "(expires_at IS NULL OR expires_at > :now)";

const GET = `
  SELECT value, expires_at FROM entries
  WHERE key = :key AND ${LIVE}
`;
const LIST = `
  SELECT key, value FROM entries
  WHERE key >= :start AND key < :end AND ${LIVE}
  ORDER BY key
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

type Entry = [value: Buffer, expiresAt: number | null];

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

  list(prefix: string): Array<{ key: string; value: string }> {
    const start = Buffer.from(prefix);
    // No UTF-8 text contains this byte, so it sorts after every key with the prefix.
    const end = Buffer.concat([start, Buffer.of(0xff)]);
    const rows = this.#connection.rows<[Buffer, Buffer]>(LIST, { start, end, now: Date.now() });
    return rows.map(([key, value]) => ({ key: key.toString(), value: value.toString() }));
  }

  compareAndSet(
    key: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs?: number,
  ): boolean {
    return this.#connection.write(() => {
      if (this.get(key) !== expected) return false;
      this.#put(key, next, expiryAfter(ttlMs));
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

  #read(key: string): Entry | undefined {
    return this.#connection.row<Entry>(GET, { key: Buffer.from(key), now: Date.now() });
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
