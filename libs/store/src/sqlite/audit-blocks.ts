import type { Block, BlockChange, BlockStore } from "../audit/blocks.ts";
import type { BinCount, ScopeTotal } from "../audit/counters.ts";
import type { Connection } from "./connection.ts";

const BLOCK_FOR = "SELECT key, body FROM audit_blocks WHERE key <= :id ORDER BY key DESC LIMIT 1";
const OLDEST_BLOCK = "SELECT key, body FROM audit_blocks ORDER BY key LIMIT 1";
const BODY = "SELECT body FROM audit_blocks WHERE key = :key";
const KEYS_BEFORE = `
  SELECT json_group_array(key) FROM (
    SELECT key FROM audit_index WHERE term = :term AND key < :id ORDER BY key DESC LIMIT 64
  )
`;
const DELETE_BLOCK = "DELETE FROM audit_blocks WHERE key = :key";
const INSERT_BLOCK = "INSERT INTO audit_blocks (key, body) VALUES (:key, :body)";
const POSTINGS = "SELECT value ->> 0, value ->> 1 FROM json_each(:postings)";
const DELETE_POSTINGS = `DELETE FROM audit_index WHERE (term, key) IN (${POSTINGS})`;
const INSERT_POSTINGS = `INSERT OR IGNORE INTO audit_index (term, key) ${POSTINGS}`;
const COUNT = `
  INSERT INTO audit_counters (width, start, scope, bin, calls)
  SELECT bucket.value ->> 0, bucket.value ->> 1, bucket.value ->> 2, bin.value ->> 0, bin.value ->> 1
  FROM json_each(:counters) AS bucket, json_each(bucket.value, '$[3]') AS bin WHERE true
  ON CONFLICT DO UPDATE SET calls = calls + excluded.calls
`;
// The starts are listed, so that SQLite seeks to the scope in each bucket and reads no other scope's rows.
const READ_COUNTERS = `
  SELECT bin, sum(calls) FROM audit_counters
  WHERE width = :width AND start IN (SELECT value FROM json_each(:starts)) AND scope = :scope GROUP BY bin
`;
const READ_TOTALS = `
  SELECT scope, sum(calls), sum(calls * (bin % 2)) FROM audit_counters
  WHERE width = :width AND start = :start AND scope > :prefix AND scope < :prefix || char(1114111) GROUP BY scope
`;
const OLD_COUNTERS =
  "SELECT width, start, scope, bin FROM audit_counters WHERE width = :width AND start < :time LIMIT 2000";
const DELETE_COUNTERS = `DELETE FROM audit_counters WHERE (width, start, scope, bin) IN (${OLD_COUNTERS})`;

export function createAuditBlocks(connection: Connection): BlockStore {
  function readBlock(sql: string, parameters: Record<string, string>): Block | undefined {
    const row = connection.row<[string, Buffer]>(sql, parameters);
    return row && { key: row[0], body: row[1] };
  }

  function change({ id, old, blocks, added, removed, counters }: BlockChange): boolean {
    const current = readBlock(BLOCK_FOR, { id });
    if (current?.key !== old?.key || (old && !current?.body.equals(old.body))) return false;
    if (old) connection.run(DELETE_BLOCK, { key: old.key });
    for (const { key, body } of blocks) connection.run(INSERT_BLOCK, { key, body });
    connection.run(DELETE_POSTINGS, { postings: JSON.stringify(removed) });
    connection.run(INSERT_POSTINGS, { postings: JSON.stringify(added) });
    connection.run(COUNT, { counters: JSON.stringify(counters) });
    return true;
  }

  return {
    blockFor: async (id) => readBlock(BLOCK_FOR, { id }),
    oldestBlock: async () => readBlock(OLDEST_BLOCK, {}),
    bodiesOf: async (keys) => keys.map((key) => connection.row<[Buffer]>(BODY, { key })?.[0]),
    keysBefore: async (term, id) =>
      JSON.parse(connection.row<[string]>(KEYS_BEFORE, { term, id })?.[0] ?? "[]"),
    change: async (wanted) => connection.write(() => change(wanted)),
    async readCounters({ scope, width, from, to }) {
      const starts: number[] = [];
      for (let start = Math.ceil(from / width) * width; start < to; start += width) starts.push(start);
      return connection.rows<BinCount>(READ_COUNTERS, { scope, width, starts: JSON.stringify(starts) });
    },
    readTotals: async ({ prefix, width, start }) =>
      connection.rows<ScopeTotal>(READ_TOTALS, { prefix, width, start }),
    async deleteCounters(width, time) {
      if (!connection.row(OLD_COUNTERS, { width, time })) return false;
      return connection.write(() => connection.run(DELETE_COUNTERS, { width, time })) > 0;
    },
  };
}
