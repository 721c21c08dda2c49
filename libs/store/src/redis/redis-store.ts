import type { Redis } from "ioredis";
import type { Store } from "../store.ts";
import { Channels } from "./channels.ts";
import { connectRedis, type RedisAddress } from "./connect.ts";
import { Entries } from "./entries.ts";
import { ensureFormat, formatKeyOf } from "./format.ts";
import { Logs } from "./logs.ts";

export interface RedisStoreOptions extends RedisAddress {
  /** For a process that may read the format version but not write it. */
  isGuest?: boolean;
}

/** `onError` hears of outages and of handlers that throw. */
export async function openRedisStore(
  { url, prefix, isGuest = false }: RedisStoreOptions,
  onError: (error: unknown) => void,
): Promise<Store> {
  const formatKey = formatKeyOf(prefix);
  const client = await connectRedis(url, onError);
  let subscriber: Redis;
  try {
    await ensureFormat(client, formatKey, isGuest);
    subscriber = await connectRedis(url, () => {});
  } catch (error) {
    client.disconnect();
    throw error;
  }
  const entries = new Entries(client, `${prefix}:`);
  const logs = new Logs(client, `${prefix}:log:`);
  const channels = new Channels(client, subscriber, `${prefix}:`, onError);

  async function close(): Promise<void> {
    channels.close();
    subscriber.disconnect();
    // What has been sent gets its answers first.
    await client.ping().catch(() => {});
    client.disconnect();
  }

  return {
    get: (key) => entries.get(key),
    set: (key, value, ttlMs) => entries.set(key, value, ttlMs),
    delete: (key) => entries.delete(key),
    list: (prefix) => entries.list(prefix),
    scan: () => entries.scan(),
    compareAndSet: (key, expected, next, ttlMs) => entries.compareAndSet(key, expected, next, ttlMs),
    touch: (key, ttlMs) => entries.touch(key, ttlMs),
    increment: (key, ttlMs, by) => entries.increment(key, ttlMs, by),
    publish: (channel, message) => channels.publish(channel, message),
    subscribe: (channel, handler) => channels.subscribe(channel, handler),
    append: (log, text, keepMs) => logs.append(log, text, keepMs),
    readLog: (log, limit, from) => logs.read(log, limit, from),
    close,
  };
}
