/** The state that processes share. It promises only what both SQLite and Redis can do. */
export interface Store extends EntryStore, LogStore {
  /**
   * Delivers at most once to subscribers in every process, in order per publisher and channel, awaited or not.
   * Resolves to whether anyone was subscribed. Handlers never run synchronously inside `publish`.
   */
  publish(channel: string, message: string): Promise<boolean>;
  /** Resolves once the subscription is in force, with the function that ends it. */
  subscribe(channel: string, handler: (message: string) => void): Promise<() => void>;
  close(): Promise<void>;
}

/**
 * Text is kept as UTF-8, so a lone surrogate comes back as U+FFFD. A write without `ttlMs` removes any
 * earlier expiry, and a `ttlMs` of zero or less expires the key at once.
 */
export interface EntryStore {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string, ttlMs?: number): Promise<void>;
  delete(key: string): Promise<void>;
  /** Live entries whose key starts with the prefix (taken literally), in key order (by UTF-8 bytes). */
  list(prefix: string): Promise<StoreEntry[]>;
  /**
   * Every live entry, in small batches and in no order. An entry that exists throughout the scan comes at
   * least once, and the caller may write to the store between batches.
   */
  scan(): AsyncIterable<StoreEntry[]>;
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

export interface LogStore {
  /** Adds a record. It is removed once it is `keepMs` old, at the latest when the next record is added. */
  append(log: string, text: string, keepMs: number): Promise<void>;
  /** A log's records, newest first. With `from`, they start at that id. */
  readLog(log: string, limit: number, from?: string): Promise<Array<{ id: string; text: string }>>;
}

export interface StoreEntry {
  key: string;
  value: string;
}
