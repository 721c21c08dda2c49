import type { RecordStore, RecordWrite } from "../store.ts";
import { endOf, expiryAfter, LIVE } from "./bindings.ts";
import type { Connection } from "./connection.ts";

const SCAN_ROWS = 50;

const GET = `SELECT value FROM collection_records WHERE collection = :collection AND id = :id AND ${LIVE}`;
const DELETE = "DELETE FROM collection_records WHERE collection = :collection AND id = :id";
const REPLACE_VALUE =
  "UPDATE collection_records SET value = :value WHERE collection = :collection AND id = :id";
const INSERT = `
  INSERT INTO collection_records (collection, id, expires_at, value) VALUES (:collection, :id, :expiresAt, :value)
`;
// The index has no rowid, so inserting into it leaves last_insert_rowid() as the record's number.
const INSERT_KEYS = `
  INSERT INTO collection_index (collection, key, record)
  SELECT :collection, CAST(value AS BLOB), last_insert_rowid() FROM json_each(:keys)
`;
const COUNT_WRITE = `
  INSERT INTO collection_revisions (collection, revision) VALUES (:collection, 1)
  ON CONFLICT DO UPDATE SET revision = revision + 1
`;
const REVISION = "SELECT revision FROM collection_revisions WHERE collection = :collection";
// CROSS JOIN makes SQLite walk the index, and not the records.
const IN_RANGE = `
  collection_index CROSS JOIN collection_records ON number = record
  WHERE collection_index.collection = :collection AND key > :low AND key < :high
`;
const READ = `SELECT key, id, iif(${LIVE}, value, NULL) FROM ${IN_RANGE} ORDER BY key`;
const COUNT = `SELECT count(*) FROM ${IN_RANGE} AND ${LIVE}`;
// A rewritten record gets a new number, so the scan goes by id.
const SCAN = `
  SELECT collection, id, value FROM collection_records
  WHERE (collection, id) > (:collection, :id) AND ${LIVE}
  ORDER BY collection, id LIMIT ${SCAN_ROWS}
`;

/** The records of all collections, in one table, with their index keys in another. */
export function createRecords(connection: Connection): RecordStore {
  function read(collection: string, id: string): string | undefined {
    return connection
      .row<[Buffer]>(GET, { collection, id: Buffer.from(id), now: Date.now() })?.[0]
      .toString();
  }

  function write(collection: string, id: string, next: RecordWrite | undefined): void {
    const record = { collection, id: Buffer.from(id) };
    connection.run(COUNT_WRITE, { collection });
    if (next && !next.indexKeys)
      return void connection.run(REPLACE_VALUE, { ...record, value: Buffer.from(next.value) });
    connection.run(DELETE, record);
    if (!next) return;
    connection.run(INSERT, { ...record, expiresAt: expiryAfter(next.ttlMs), value: Buffer.from(next.value) });
    connection.run(INSERT_KEYS, { collection, keys: JSON.stringify(next.indexKeys) });
  }

  return {
    getRecord: async (collection, id) => read(collection, id),
    swapRecord: async (collection, id, expected, next) =>
      connection.write(() => {
        if (read(collection, id) !== expected) return false;
        write(collection, id, next);
        return true;
      }),
    async readIndex(collection, { prefix, after, isReversed, limit }) {
      const bounds = { low: Buffer.from(prefix), high: endOf(prefix) };
      if (after !== undefined) bounds[isReversed ? "high" : "low"] = Buffer.from(after);
      const sql = `${READ} ${isReversed ? "DESC" : ""} LIMIT :limit`;
      const rows = connection.rows<[Buffer, Buffer, Buffer | null]>(sql, {
        collection,
        ...bounds,
        limit,
        now: Date.now(),
      });
      return {
        records: rows.flatMap(([, id, value]) =>
          value ? { id: id.toString(), value: value.toString() } : [],
        ),
        last: rows[limit - 1]?.[0].toString(),
      };
    },
    async countIndex(collection, prefix) {
      const parameters = { collection, low: Buffer.from(prefix), high: endOf(prefix), now: Date.now() };
      return connection.row<[number]>(COUNT, parameters)?.[0] ?? 0;
    },
    revisionOf: async (collection) => connection.row<[number]>(REVISION, { collection })?.[0] ?? 0,
    async *scanRecords() {
      const readAfter = (collection: string, id: Buffer): Array<[string, Buffer, Buffer]> =>
        connection.rows(SCAN, { collection, id, now: Date.now() });
      let rows = readAfter("", Buffer.alloc(0));
      for (let last = rows.at(-1); last; last = rows.at(-1)) {
        yield rows.map(([collection, id, value]) => ({
          collection,
          id: id.toString(),
          value: value.toString(),
        }));
        rows = readAfter(last[0], last[1]);
      }
    },
  };
}
