/** An entry as it passes from one store to another. Times are milliseconds since the Unix epoch. */
export interface ExportedEntry {
  key: string;
  value: string;
  expiresAt?: number;
}

export interface ExportedLogRecord {
  log: string;
  text: string;
  expiresAt: number;
}

/** All that a store keeps. Each is read as it is iterated, since it may not fit in memory. */
export interface Contents {
  entries: Iterable<ExportedEntry>;
  /** Oldest first. */
  records: Iterable<ExportedLogRecord>;
}
