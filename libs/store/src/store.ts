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
  list(prefix: string): Promise<Array<{ key: string; value: string }>>;
  /** Atomic across processes. `undefined` as expected means absent; as next, delete. */
  compareAndSet(
    key: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs?: number,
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

export interface LogRecord {
  id: string;
  text: string;
}
