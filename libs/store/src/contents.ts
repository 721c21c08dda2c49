import type { StoreEntry } from "./store.ts";

/** An entry as it passes from one store to another. Times are milliseconds since the Unix epoch. */
export interface ExportedEntry extends StoreEntry {
  expiresAt?: number;
}

export interface ExportedLogRecord {
  log: string;
  text: string;
  expiresAt: number;
}

/** Everything in a store. Both parts are read as they are iterated, since they may not fit in memory. */
export interface StoreContents {
  entries: Iterable<ExportedEntry>;
  /** Oldest first. */
  records: Iterable<ExportedLogRecord>;
}
