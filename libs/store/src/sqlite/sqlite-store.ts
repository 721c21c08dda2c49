import { resolve } from "node:path";
import type { Store } from "../store.ts";
import { Channels } from "./channels.ts";
import { Connection } from "./connection.ts";
import { Entries } from "./entries.ts";
import { Logs } from "./logs.ts";
import { repeat } from "./repeat.ts";
import { SWEEP_MS, sweep } from "./sweep.ts";

/**
 * Opens or creates the store in `file`, which several processes may share.
 * `onError` hears of background failures and of handlers that throw.
 */
export function openSqliteStore(file: string, onError: (error: unknown) => void): Store {
  // libsql would take a relative name such as "http://…" or "file:…" for a URL.
  const connection = new Connection(resolve(file));
  const entries = new Entries(connection);
  const logs = new Logs(connection);
  const channels = new Channels(connection, onError);
  const stopSweeping = repeat(SWEEP_MS, () => sweep(connection), onError);

  async function close(): Promise<void> {
    stopSweeping();
    // What a failure here leaves behind expires or is recovered, so it must not stop a shutdown.
    for (const part of [channels, connection]) {
      try {
        part.close();
      } catch (error) {
        onError(error);
      }
    }
  }

  return {
    get: async (key) => entries.get(key),
    set: async (key, value, ttlMs) => entries.set(key, value, ttlMs),
    delete: async (key) => entries.set(key, undefined),
    list: async (prefix) => entries.list(prefix),
    scan: () => entries.scan(),
    compareAndSet: async (key, expected, next, ttlMs) => entries.compareAndSet(key, expected, next, ttlMs),
    touch: async (key, ttlMs) => entries.touch(key, ttlMs),
    increment: async (key, ttlMs, by) => entries.increment(key, ttlMs, by),
    publish: async (channel, message) => channels.publish(channel, message),
    subscribe: async (channel, handler) => channels.subscribe(channel, handler),
    append: async (log, text, keepMs) => logs.append(log, text, keepMs),
    readLog: async (log, limit, from) => logs.read(log, limit, from),
    close,
  };
}
