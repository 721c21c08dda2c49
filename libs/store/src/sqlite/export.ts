import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { entriesIn } from "../audit/blocks.ts";
import type { AuditEntry } from "../audit/entry.ts";
import { entriesOfFormat1 } from "../audit/format-1.ts";
import type { ExpiringEntry } from "../store.ts";
import type { ExportedRecord, StoreContents } from "../transfer/contents.ts";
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
const nextRowOf = (table: string, column: string): string =>
  `SELECT rowid, ${column} FROM ${table} WHERE rowid > :after ORDER BY rowid LIMIT 1`;
const LAST_AUDIT_BATCH = "SELECT seq FROM sqlite_sequence WHERE name = 'audit_outbox'";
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
type AuditRow<Content> = [id: number, content: Content];

/** Reads a SQLite store's live entries, its records and its audit log, and changes nothing. */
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

  get audit(): Iterable<AuditEntry[]> {
    return this.#audit();
  }

  /** A digest that changes with any entry that never expires, with any collection, and with each addition to the audit log. */
  digest(): string {
    const appends = this.#connection.row<[number]>(LAST_AUDIT_BATCH, {})?.[0] ?? 0;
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

  *#audit(): Iterable<AuditEntry[]> {
    const rows = <Content>(table: string, column: string): Iterable<AuditRow<Content>> =>
      this.#rows(nextRowOf(table, column), Date.now);
    for (const [id, body] of rows<Buffer>("records", "body")) yield entriesOfFormat1(id, body.toString());
    for (const [, body] of rows<Buffer>("audit_blocks", "body")) yield entriesIn(body);
    for (const table of ["audit_outbox", "audit_running"]) {
      for (const [, text] of rows<string>(table, "entries")) yield JSON.parse(text);
    }
  }

  *#rows<Row extends EntryRow | CollectionRow | AuditRow<unknown>>(
    sql: string,
    now: () => number,
  ): Iterable<Row> {
    const next = (after: number): Row | undefined => this.#connection.row<Row>(sql, { after, now: now() });
    for (let row = next(0); row; row = next(row[0])) yield row;
  }
}
