import type { BinCount, BucketRange, ScopeRange, ScopeTotal } from "./counters.ts";
import type { AuditEntry, AuditQuery } from "./entry.ts";

/** Where the audit log is kept and searched: SQLite, Redis or PostgreSQL. */
export interface AuditStorage {
  /** Adds and counts the entries whose ids are new, so it is safe to repeat. */
  add(entries: AuditEntry[]): Promise<void>;
  /**
   * Reads the matching entries, newest first, in steps of bounded work. A step may have no entries. A query
   * with a step's `cursor` as its `before` goes on after that step.
   */
  read(query: AuditQuery): AsyncIterable<{ entries: AuditEntry[]; cursor: string }>;
  readCounters(range: BucketRange): Promise<BinCount[]>;
  /** Each scope comes once, in no order. */
  readTotals(range: ScopeRange): Promise<ScopeTotal[]>;
  /** Deletes a batch of the entries that are older than `time`, and says whether there were any. */
  deleteEntries(time: number): Promise<boolean>;
  /** Deletes a batch of the buckets that start before `time`, and says whether there were any. */
  deleteCounters(width: number, time: number): Promise<boolean>;
}

/** Entries that wait to be added to an `AuditStorage`. Remove them once they have been. */
export interface AuditBatch {
  entries: AuditEntry[];
  remove(): Promise<void>;
}

/**
 * The write-ahead log of the audit log. It holds each writer's running calls, and one outbox of entries
 * for all writers. Each text is a JSON array of entries. A writer's writes apply in the order of the calls.
 */
export interface AuditJournal {
  addRunning(writer: string, text: string): Promise<void>;
  /** Atomically replaces the writer's running calls, and adds batches to the outbox. */
  commit(writer: string, running: string | undefined, batches: string[]): Promise<void>;
  /** Moves to the outbox the running calls of every writer that has not written for `silentMs`. */
  recover(silentMs: number): Promise<void>;
  oldestBatch(): Promise<AuditBatch | undefined>;
  countBatches(): Promise<number>;
  /** The oldest of the entries that format 1 left. */
  oldestOfFormat1(): Promise<AuditBatch | undefined>;
}

/** The parts of the audit log that are in the gateway's own store. */
export interface StoreAudit {
  journal: AuditJournal;
  /** Its oldest entries can be taken, to move them to PostgreSQL. */
  storage: AuditStorage & { oldestBatch(): Promise<AuditBatch | undefined> };
}
