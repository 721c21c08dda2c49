/**
 * The state port. It promises nothing that Redis cannot do.
 *
 * Text is kept as UTF-8, so a lone surrogate comes back as U+FFFD. A write without `ttlMs` removes any
 * earlier expiry, and a `ttlMs` of zero or less expires the key at once.
 */
export interface Store {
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
  /**
   * At most once, in order per publisher and channel (awaited or not), to subscribers in this and other
   * processes. Resolves to whether anyone was subscribed. Handlers are never run synchronously inside publish.
   */
  publish(channel: string, message: string): Promise<boolean>;
  /** Resolves once the subscription is in force, with the function that ends it. */
  subscribe(channel: string, handler: (message: string) => void): Promise<() => void>;
  /** Adds a record to a log. It goes once it is `keepMs` old: at the latest, with the next one added. */
  append(log: string, text: string, keepMs: number): Promise<void>;
  /** A log's records, newest first. With `from`, they start at that id. */
  readLog(log: string, limit: number, from?: string): Promise<LogRecord[]>;
  close(): Promise<void>;
}

export interface StoreEntry {
  key: string;
  value: string;
}

export interface LogRecord {
  id: string;
  text: string;
}
