import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Contents, ExportedEntry, ExportedLogRecord } from "../contents.ts";
import { Connection } from "./connection.ts";

// One row at a time, since a value can be a job's whole result.
const NEXT_ENTRY = `
  SELECT rowid, key, value, expires_at FROM entries
  WHERE rowid > :after AND (expires_at IS NULL OR expires_at > :now)
  ORDER BY rowid LIMIT 1
`;
const NEXT_LASTING = `
  SELECT rowid, key, value FROM entries
  WHERE rowid > :after AND expires_at IS NULL
  ORDER BY rowid LIMIT 1
`;
const NEXT_RECORD = `
  SELECT id, log, body, expires_at FROM records
  WHERE id > :after AND expires_at > :now
  ORDER BY id LIMIT 1
`;
const LAST_RECORD = "SELECT seq FROM sqlite_sequence WHERE name = 'records'";
const SUBSCRIBER = `
  SELECT id FROM subscriptions JOIN subscribers ON id = subscriber
  WHERE channel = :channel AND expires_at > :now
`;

/** Reads out all that is live in a store, and changes none of it. */
export class SqliteExport implements Contents {
  readonly #connection: Connection;

  constructor(file: string) {
    this.#connection = new Connection(resolve(file));
  }

  get entries(): Iterable<ExportedEntry> {
    return this.#each<[number, Buffer, Buffer, number | null], ExportedEntry>(
      NEXT_ENTRY,
      ([, key, value, expiresAt]) => ({
        key: key.toString(),
        value: value.toString(),
        expiresAt: expiresAt ?? undefined,
      }),
    );
  }

  /** The entries that never expire. */
  get lasting(): Iterable<ExportedEntry> {
    return this.#each<[number, Buffer, Buffer], ExportedEntry>(NEXT_LASTING, ([, key, value]) => ({
      key: key.toString(),
      value: value.toString(),
    }));
  }

  get records(): Iterable<ExportedLogRecord> {
    return this.#each<[number, string, Buffer, number], ExportedLogRecord>(
      NEXT_RECORD,
      ([, log, body, expiresAt]) => ({ log, text: body.toString(), expiresAt }),
    );
  }

  /** Changes with any entry that never expires, and whenever a record is added to a log. */
  digest(): string {
    const appends = this.#connection.row<[number]>(LAST_RECORD, {})?.[0] ?? 0;
    const hash = createHash("sha256").update(String(appends));
    for (const { key, value } of this.lasting) hash.update(JSON.stringify([key, value]));
    return hash.digest("hex");
  }

  isHeard(channel: string): boolean {
    return this.#connection.row(SUBSCRIBER, { channel: Buffer.from(channel), now: Date.now() }) !== undefined;
  }

  close(): void {
    this.#connection.close();
  }

  *#each<Row extends [id: number, ...unknown[]], Item>(
    sql: string,
    convert: (row: Row) => Item,
  ): Iterable<Item> {
    const next = (after: number): Row | undefined =>
      this.#connection.row<Row>(sql, { after, now: Date.now() });
    for (let row = next(0); row; row = next(row[0])) yield convert(row);
  }
}
