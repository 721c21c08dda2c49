import type { EntryStore, ExpiringEntry } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { endOf, expiryAfter, LIVE } from "./bindings.ts";
import type { Connection } from "./connection.ts";

/** The size of a scan's batch. It is small because one value can be a job's whole result. */
const SCAN_ROWS = 50;

const GET = `
  SELECT value, expires_at FROM key_values
  WHERE key = :key AND ${LIVE}
`;
const LIST = `
  SELECT key, value, expires_at FROM key_values
  WHERE key >= :start AND key < :end AND ${LIVE}
  ORDER BY key LIMIT ${SCAN_ROWS}
`;
const PUT = `
  INSERT INTO key_values (key, expires_at, value) VALUES (:key, :expiresAt, :value)
  ON CONFLICT (key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value
`;
const TOUCH = `
  UPDATE key_values SET expires_at = :expiresAt
  WHERE key = :key AND ${LIVE}
`;
const DELETE = "DELETE FROM key_values WHERE key = :key";

type EntryRow = [value: Buffer, expiresAt: number | null];

export function createEntries(connection: Connection): EntryStore {
  function read(key: string): EntryRow | undefined {
    return connection.row<EntryRow>(GET, { key: Buffer.from(key), now: Date.now() });
  }

  /** A batch of the entries with the prefix, from the key `first` on. */
  function readRange(prefix: string, first: string): ExpiringEntry[] {
    const parameters = { start: Buffer.from(first), end: endOf(prefix), now: Date.now() };
    const rows = connection.rows<[Buffer, Buffer, number | null]>(LIST, parameters);
    return rows.map(([key, value, expiresAt]) => ({
      key: key.toString(),
      value: value.toString(),
      expiresAt: expiresAt ?? undefined,
    }));
  }

  function put(key: string, value: string | undefined, expiresAt: number | null): void {
    if (value === undefined) connection.run(DELETE, { key: Buffer.from(key) });
    else connection.run(PUT, { key: Buffer.from(key), expiresAt, value: Buffer.from(value) });
  }

  return {
    get: async (key) => read(key)?.[0].toString(),
    set: async (key, value, ttlMs) => connection.write(() => put(key, value, expiryAfter(ttlMs))),
    delete: async (key) => connection.write(() => put(key, undefined, null)),
    async *scan(prefix = "") {
      let batch = readRange(prefix, prefix);
      for (let last = batch.at(-1); last; last = batch.at(-1)) {
        yield batch;
        batch = readRange(prefix, `${last.key}\0`);
      }
    },
    compareAndSet: async (key, expected, next, ttlMs) =>
      connection.write(() => {
        const [value, expiresAt = null] = read(key) ?? [];
        if (value?.toString() !== expected) return false;
        put(key, next, ttlMs === "keep" ? expiresAt : expiryAfter(ttlMs));
        return true;
      }),
    touch: async (key, ttlMs) =>
      connection.write(() => {
        const parameters = { key: Buffer.from(key), expiresAt: expiryAfter(ttlMs), now: Date.now() };
        return connection.run(TOUCH, parameters) > 0;
      }),
    increment: async (key, ttlMs, by = 1) =>
      connection.write(() => {
        const [value, expiresAt] = read(key) ?? ["0", expiryAfter(ttlMs)];
        const digits = value.toString();
        if (!/^-?\d+$/.test(digits)) {
          throw new StoreError(
            "Cannot increment a value that is not a whole number. Give the counter its own key.",
          );
        }
        const count = Number(digits) + by;
        put(key, String(count), expiresAt);
        return count;
      }),
  };
}
