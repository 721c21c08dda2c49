import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { ExportedLogRecord, ExportedRecord, StoreContents } from "../contents.ts";
import type { ExpiringEntry } from "../store.ts";
import { Connection } from "./connection.ts";

// These read one row at a time, since a value can be a job's whole result.
const NEXT_ENTRY = `
  SELECT rowid, key, value, expires_at FROM key_values
  WHERE rowid > :after AND (expires_at IS NULL OR expires_at > :now)
  ORDER BY rowid LIMIT 1
`;
const NEXT_COLLECTION_RECORD = `
  SELECT number, collection, id, value, expires_at,
    (SELECT json_group_array(CAST(key AS TEXT)) FROM collection_index WHERE record = number)
  FROM collection_records
  WHERE number > :after AND (expires_at IS NULL OR expires_at > :now)
  ORDER BY number LIMIT 1
`;
const COLLECTION_WRITES = "SELECT total(revision) FROM collection_revisions";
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

type EntryRow = [id: number, key: Buffer, value: Buffer, expiresAt: number | null];
type CollectionRow = [
  number: number,
  collection: string,
  id: Buffer,
  value: Buffer,
  expiresAt: number | null,
  indexKeys: string,
];
type RecordRow = [id: number, log: string, body: Buffer, expiresAt: number];

/** Reads a SQLite store's live entries and log records, and changes nothing. */
export class SqliteExport implements StoreContents {
  readonly #connection: Connection;

  constructor(file: string) {
    this.#connection = new Connection(resolve(file));
  }

  get entries(): Iterable<ExpiringEntry> {
    return this.#entriesLiveAt(Date.now);
  }

  /** The entries that never expire. */
  get permanentEntries(): Iterable<ExpiringEntry> {
    return this.#entriesLiveAt(() => Number.MAX_SAFE_INTEGER);
  }

  get collectionRecords(): Iterable<ExportedRecord> {
    return this.#collectionRecords();
  }

  get records(): Iterable<ExportedLogRecord> {
    return this.#records();
  }

  /** A digest that changes with any entry that never expires, with any collection, and whenever a record is added to a log. */
  digest(): string {
    const appends = this.#connection.row<[number]>(LAST_RECORD, {})?.[0] ?? 0;
    const writes = this.#connection.row<[number]>(COLLECTION_WRITES, {})?.[0];
    const hash = createHash("sha256").update(`${appends} ${writes}`);
    for (const { key, value } of this.permanentEntries) hash.update(JSON.stringify([key, value]));
    return hash.digest("hex");
  }

  hasSubscriber(channel: string): boolean {
    return this.#connection.row(SUBSCRIBER, { channel: Buffer.from(channel), now: Date.now() }) !== undefined;
  }

  close(): void {
    this.#connection.close();
  }

  *#entriesLiveAt(now: () => number): Iterable<ExpiringEntry> {
    for (const [, key, value, expiresAt] of this.#rows<EntryRow>(NEXT_ENTRY, now)) {
      yield { key: key.toString(), value: value.toString(), expiresAt: expiresAt ?? undefined };
    }
  }

  *#collectionRecords(): Iterable<ExportedRecord> {
    for (const row of this.#rows<CollectionRow>(NEXT_COLLECTION_RECORD, Date.now)) {
      const [, collection, id, value, expiresAt, indexKeys] = row;
      const record = { collection, id: id.toString(), value: value.toString() };
      yield { ...record, indexKeys: JSON.parse(indexKeys), expiresAt: expiresAt ?? undefined };
    }
  }

  *#records(): Iterable<ExportedLogRecord> {
    for (const [, log, body, expiresAt] of this.#rows<RecordRow>(NEXT_RECORD, Date.now)) {
      yield { log, text: body.toString(), expiresAt };
    }
  }

  *#rows<Row extends EntryRow | CollectionRow | RecordRow>(sql: string, now: () => number): Iterable<Row> {
    const next = (after: number): Row | undefined => this.#connection.row<Row>(sql, { after, now: now() });
    for (let row = next(0); row; row = next(row[0])) yield row;
  }
}
