import type { Redis } from "ioredis";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { Channels } from "./channels.ts";
import { askRedis, connectRedis, type RedisAddress } from "./connect.ts";
import { Entries } from "./entries.ts";
import { Logs } from "./logs.ts";

const FORMAT_VERSION = "1";

export interface RedisStoreOptions extends RedisAddress {
  /** For a process that may read the format version but not write it. */
  isGuest?: boolean;
}

/** `onError` hears of outages and of handlers that throw. */
export async function openRedisStore(
  { url, prefix, isGuest = false }: RedisStoreOptions,
  onError: (error: unknown) => void,
): Promise<Store> {
  if (!/^[\w-]{1,64}$/.test(prefix)) {
    throw new StoreError(
      "The Redis prefix must be 1 to 64 letters, digits, _ or -. Toolyard adds the colon.",
    );
  }
  const client = await connectRedis(url, onError);
  let subscriber: Redis;
  try {
    await ensureFormat(client, `${prefix}.format`, isGuest);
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

async function ensureFormat(client: Redis, key: string, isGuest: boolean): Promise<void> {
  if (!isGuest) await askRedis(client, () => client.set(key, FORMAT_VERSION, "NX"));
  const version = await askRedis(client, () => client.get(key));
  if (version === null || version === FORMAT_VERSION) return;
  const writer = /^\d{1,9}$/.test(version) ? `a newer Toolyard (store format ${version})` : "another program";
  throw new StoreError(
    `The Redis key ${key} was written by ${writer}, and this version reads format ${FORMAT_VERSION}. Nothing was changed. Upgrade Toolyard, or choose another --redis-prefix.`,
  );
}
