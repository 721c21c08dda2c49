import type { AuditEntry } from "../audit/entry.ts";
import type { ExpiringEntry, StoredRecord } from "../store.ts";

/** A collection's record as it passes from one store to another. Times are milliseconds since the Unix epoch. */
export interface ExportedRecord extends StoredRecord {
  collection: string;
  indexKeys: string[];
  expiresAt?: number;
}

/** Everything in a store. The parts are read as they are iterated, since they may not fit in memory. */
export interface StoreContents {
  entries: Iterable<ExpiringEntry>;
  collectionRecords: Iterable<ExportedRecord>;
  /** The audit log, in batches. An entry may come more than once. */
  audit: Iterable<AuditEntry[]>;
}
