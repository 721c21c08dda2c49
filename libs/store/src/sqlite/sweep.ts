import type { Connection } from "./connection.ts";

/** The driver is synchronous, so a sweep removes one batch from each table and leaves the rest to the next. */
const EXPIRING_TABLES = [
  { table: "collection_records", id: "number", batch: 300 },
  { table: "key_values", id: "rowid", batch: 5000 },
  { table: "messages", id: "id", batch: 5000 },
  { table: "subscribers", id: "id", batch: 5000 },
];

export const SWEEP_MS = 1000;

/** Frees the space of expired rows. With nothing to remove, it does not take the write lock. */
export function sweep(connection: Connection): void {
  const now = Date.now();
  for (const { table, id, batch } of EXPIRING_TABLES) {
    const expired = `SELECT ${id} FROM ${table} WHERE expires_at <= :now LIMIT ${batch}`;
    if (!connection.row(expired, { now })) continue;
    connection.write(() => connection.run(`DELETE FROM ${table} WHERE ${id} IN (${expired})`, { now }));
  }
}
