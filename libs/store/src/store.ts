/** The state that processes share. It promises only what both SQLite and Redis can do. */
export interface Store extends EntryStore, RecordStore {
  /**
   * Delivers at most once to subscribers in every process, in order per publisher and channel, awaited or not.
   * Resolves to whether anyone was subscribed. Handlers never run synchronously inside `publish`.
   */
  publish(channel: string, message: string): Promise<boolean>;
  /** Resolves once the subscription is in force, with the function that ends it. */
  subscribe(channel: string, handler: (message: string) => void): Promise<() => void>;
  /**
   * Runs `write`, and resolves once no failover can undo what it wrote. If it rejects, the write may
   * or may not last. Use it before an action that must not be repeated.
   */
  durably<T>(write: () => Promise<T>): Promise<T>;
  space(): Promise<StoreSpace>;
  close(): Promise<void>;
}

export interface StoreSpace {
  usedBytes: number;
  /** Redis's `maxmemory` or else its machine's memory. For SQLite, the file with all the room on its disk. */
  limitBytes: number;
}

/**
 * Text is kept as UTF-8, so a lone surrogate comes back as U+FFFD. A write without `ttlMs` removes any
 * earlier expiry, and a `ttlMs` of zero or less expires the key at once.
 */
export interface EntryStore {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string, ttlMs?: number): Promise<void>;
  delete(key: string): Promise<void>;
  /**
   * The live entries whose keys start with the prefix, in small batches and in no order. An entry that
   * exists throughout the scan comes at least once, and the caller may write to the store between batches.
   * In Redis a scan visits every key, so it is for rare work such as a migration.
   */
  scan(prefix?: string): AsyncIterable<ExpiringEntry[]>;
  /**
   * Atomic across processes. An `expected` of `undefined` means that the key is absent, and a `next` of
   * `undefined` deletes it. A `ttlMs` of "keep" leaves the key's expiry as it is.
   */
  compareAndSet(
    key: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs?: number | "keep",
  ): Promise<boolean>;
  /** Makes a live key expire `ttlMs` from now without rewriting it; false when it is gone. */
  touch(key: string, ttlMs: number): Promise<boolean>;
  /** Adds one, or `by`, and returns the count; the expiry is set when the counter is created. */
  increment(key: string, ttlMs: number, by?: number): Promise<number>;
}

export interface StoreEntry {
  key: string;
  value: string;
}

export interface ExpiringEntry extends StoreEntry {
  /** Milliseconds since the Unix epoch. */
  expiresAt?: number;
}

/** The untyped records behind `Collection`, which is what the rest of Toolyard uses. An expired record is absent. */
export interface RecordStore {
  getRecord(collection: string, id: string): Promise<string | undefined>;
  /**
   * Replaces a record and its index keys atomically, if its value is `expected`. An `expected` of
   * `undefined` means that the record is absent, and a `next` of `undefined` deletes it.
   */
  swapRecord(
    collection: string,
    id: string,
    expected: string | undefined,
    next: RecordWrite | undefined,
  ): Promise<boolean>;
  /**
   * Reads the records whose index keys start with `prefix`, in the order of those keys' UTF-8 bytes. `last`
   * is the last key that was read, and is absent at the end. A page may be short without being the last.
   */
  readIndex(collection: string, range: IndexRange): Promise<{ records: StoredRecord[]; last?: string }>;
  countIndex(collection: string, prefix: string): Promise<number>;
  /** A number that rises with every write to the collection. */
  revisionOf(collection: string): Promise<number>;
  /** Every record of every collection, with the guarantees of `scan`. */
  scanRecords(): AsyncIterable<Array<StoredRecord & { collection: string }>>;
}

export interface StoredRecord {
  id: string;
  value: string;
}

/** Without `indexKeys`, only the value is replaced, and the record keeps its index keys and its expiry. */
export interface RecordWrite {
  value: string;
  /** Each key ends with its first line break, followed by the record's id. */
  indexKeys?: string[];
  ttlMs?: number;
}

interface IndexRange {
  prefix: string;
  /** The key after which to start, in the direction of reading. */
  after?: string;
  isReversed: boolean;
  limit: number;
}
