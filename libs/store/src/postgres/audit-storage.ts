import { messageOf } from "@toolyard/base";
import type { Pool, PoolClient } from "pg";
import { type BinCount, counterUpdatesOf, type ScopeTotal } from "../audit/counters.ts";
import {
  type AuditEntry,
  type AuditQuery,
  filtersOf,
  idPrefixAt,
  idRangeOf,
  selectEntries,
} from "../audit/entry.ts";
import type { AuditStorage } from "../audit/ports.ts";
import { StoreError } from "../store-error.ts";

const TIMEOUT_MS = 5000;
const MAX_CONNECTIONS = 4;
/** A read starts small, since most readers want one page, and grows for an export. */
const [FIRST_ROWS, MOST_ROWS] = [128, 512];
/** A row of an index holds about 2,700 bytes. */
const MAX_COLUMN_LENGTH = 500;

const COLUMNS = {
  user: "user_name",
  userId: "user_id",
  credential: "credential",
  action: "action",
  server: "server",
  subject: "subject",
  asked: "asked",
  outcome: "outcome",
} as const;
// Object.keys does not keep the type of the keys.
const FIELDS = Object.keys(COLUMNS) as Array<keyof typeof COLUMNS>;
const NAMES = Object.values(COLUMNS);

// The lock lets several replicas run this at once. Its number is "TYRD" in ASCII.
const CREATE_SCHEMA = `
  SELECT pg_advisory_xact_lock(1415139908);
  CREATE TABLE IF NOT EXISTS toolyard_audit (
    id text COLLATE "C" PRIMARY KEY,
    time timestamptz NOT NULL,
    ${NAMES.map((name) => `${name} text COLLATE "C",`).join(" ")}
    entry json NOT NULL
  );
  ${NAMES.map((name) => `CREATE INDEX IF NOT EXISTS toolyard_audit_by_${name} ON toolyard_audit (${name}, id) WHERE ${name} IS NOT NULL;`).join(" ")}
  CREATE TABLE IF NOT EXISTS toolyard_audit_counters (
    width integer, start bigint, scope text COLLATE "C", bin smallint, calls integer NOT NULL,
    PRIMARY KEY (scope, width, start, bin)
  );
  CREATE INDEX IF NOT EXISTS toolyard_audit_counters_by_age ON toolyard_audit_counters (width, start);
`;
const HAS_SCHEMA = "SELECT 1 WHERE to_regclass('toolyard_audit_counters') IS NOT NULL";
// Rows are written in the order of their keys, so that two replicas cannot deadlock.
const INSERT = `
  INSERT INTO toolyard_audit (id, time, entry, ${NAMES.join()})
  SELECT id, to_timestamp(time / 1000), entry::json, ${NAMES.join()}
  FROM unnest($1::text[], $2::float8[], $3::text[], ${NAMES.map((_, at) => `$${at + 4}::text[]`).join()})
    AS given (id, time, entry, ${NAMES.join()})
  ORDER BY id COLLATE "C" ON CONFLICT DO NOTHING RETURNING id
`;
const COUNT = `
  INSERT INTO toolyard_audit_counters AS stored (width, start, scope, bin, calls)
  SELECT (bucket ->> 0)::integer, (bucket ->> 1)::bigint, bucket ->> 2, (bin ->> 0)::smallint, (bin ->> 1)::integer
  FROM jsonb_array_elements($1) AS bucket, jsonb_array_elements(bucket -> 3) AS bin ORDER BY 1, 2, 3, 4
  ON CONFLICT (scope, width, start, bin) DO UPDATE SET calls = stored.calls + excluded.calls
`;
const READ_COUNTERS = `
  SELECT bin, sum(calls)::float8 FROM toolyard_audit_counters
  WHERE scope = $1 AND width = $2 AND start >= $3 AND start < $4 GROUP BY bin
`;
const READ_TOTALS = `
  SELECT scope, sum(calls)::float8, sum(calls * (bin % 2))::float8 FROM toolyard_audit_counters
  WHERE width = $1 AND start = $2 AND left(scope, length($3)) = $3 GROUP BY scope
`;
const DELETE_ENTRIES = `
  DELETE FROM toolyard_audit WHERE id = ANY (ARRAY(SELECT id FROM toolyard_audit WHERE id < $1 ORDER BY id LIMIT 5000))
`;
const DELETE_COUNTERS = `
  DELETE FROM toolyard_audit_counters
  WHERE ctid = ANY (ARRAY(SELECT ctid FROM toolyard_audit_counters WHERE width = $1 AND start < $2 LIMIT 5000))
`;

/** The audit log as rows in PostgreSQL. It connects, and creates its tables, when it is first used. */
export async function openPostgresAudit(url: string): Promise<AuditStorage & { close(): Promise<void> }> {
  const pool = await createPool(url);
  let hasSchema = false;

  async function withClient<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    let client: PoolClient | undefined;
    try {
      client = await pool.connect();
      if (!hasSchema && (await client.query(HAS_SCHEMA)).rowCount === 0) await client.query(CREATE_SCHEMA);
      hasSchema = true;
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      // Ending the connection also rolls its transaction back. The database may come back empty.
      client?.release(true);
      hasSchema = false;
      throw new StoreError(
        `The audit log's PostgreSQL cannot be used: ${messageOf(error) || "no connection"}.`,
      );
    }
  }

  const rowsOf = <Row extends unknown[]>(text: string, values: unknown[]): Promise<Row[]> =>
    withClient(async (client) => (await client.query<Row>({ text, values, rowMode: "array" })).rows);
  const deletes = (text: string, values: unknown[]): Promise<boolean> =>
    withClient(async (client) => Boolean((await client.query(text, values)).rowCount));

  return {
    add: (entries) =>
      withClient(async (client) => {
        const columns = [
          entries.map(({ id }) => id),
          entries.map(({ time }) => time),
          entries.map((entry) => JSON.stringify(entry)),
          ...FIELDS.map((field) => entries.map((entry) => columnValueOf(entry[field]))),
        ];
        await client.query("BEGIN");
        const added = new Set((await client.query<{ id: string }>(INSERT, columns)).rows.map(({ id }) => id));
        const fresh = entries.filter(({ id }) => added.delete(id));
        await client.query(COUNT, [JSON.stringify(counterUpdatesOf(fresh))]);
        await client.query("COMMIT");
      }),
    async *read(query) {
      for (let [before, limit] = [query.before, FIRST_ROWS]; ; limit = MOST_ROWS) {
        const rows = await rowsOf<[AuditEntry]>(...selectFor({ ...query, before }, limit));
        before = rows.at(-1)?.[0].id;
        // A column holds only the start of a long value, so the entries are checked again here.
        if (before) yield { entries: selectEntries(rows.flat(), query), cursor: before };
        if (rows.length < limit) return;
      }
    },
    readCounters: ({ scope, width, from, to }) =>
      rowsOf<BinCount>(READ_COUNTERS, [scope, width, Math.ceil(from), Math.ceil(to)]),
    readTotals: ({ prefix, width, start }) => rowsOf<ScopeTotal>(READ_TOTALS, [width, start, prefix]),
    deleteEntries: (time) => deletes(DELETE_ENTRIES, [idPrefixAt(time)]),
    deleteCounters: (width, time) => deletes(DELETE_COUNTERS, [width, Math.ceil(time)]),
    close: () => pool.end(),
  };
}

async function createPool(url: string): Promise<Pool> {
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url)) {
    throw new StoreError(
      "TOOLYARD_AUDIT_URL must be postgres://user:password@host[:port]/database. In the password, write / as %2F, # as %23, ? as %3F and % as %25.",
    );
  }
  // The driver is loaded here, so that a gateway without PostgreSQL does not pay for it.
  const { default: pg } = await import("pg");
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "toolyard",
    max: MAX_CONNECTIONS,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS,
    allowExitOnIdle: true,
  });
  // A lost connection also fails its query, or is replaced at the next one. An unheard error would end the process.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

function selectFor(query: AuditQuery, limit: number): [text: string, values: unknown[]] {
  const values: unknown[] = idRangeOf(query);
  const parameter = (value: string): string => `$${values.push(columnValueOf(value))}`;
  const conditions = ["id > $1", "id < $2"];
  if (query.owner) conditions.push(`${COLUMNS[query.owner[0]]} = ${parameter(query.owner[1])}`);
  for (const [field, wanted] of filtersOf(query)) {
    const anyOf = `IN (${wanted.map(parameter).join()})`;
    const mayBeAsked = field === "subject" && query.owner;
    conditions.push(mayBeAsked ? `(subject ${anyOf} OR asked ${anyOf})` : `${COLUMNS[field]} ${anyOf}`);
  }
  return [
    `SELECT entry FROM toolyard_audit WHERE ${conditions.join(" AND ")} ORDER BY id DESC LIMIT ${limit}`,
    values,
  ];
}

/** PostgreSQL's text cannot hold a NUL. */
function columnValueOf(value: string | undefined): string | null {
  return value?.slice(0, MAX_COLUMN_LENGTH).replaceAll("\0", "\ufffd") ?? null;
}
