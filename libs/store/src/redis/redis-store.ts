import type { Redis } from "ioredis";
import type { Store } from "../store.ts";
import { Channels } from "./channels.ts";
import { connectRedis, type RedisAddress } from "./connect.ts";
import { createEntries } from "./entries.ts";
import { ensureFormat, formatKeyOf } from "./format.ts";
import { createLogs } from "./logs.ts";

export interface RedisStoreOptions extends RedisAddress {
  /** Set for a worker, whose Redis user may read the format version but not write it. */
  isWorker?: boolean;
}

/** `onError` is called for outages and for handlers that throw. */
export async function openRedisStore(
  { url, prefix, isWorker = false }: RedisStoreOptions,
  onError: (error: unknown) => void,
): Promise<Store> {
  const formatKey = formatKeyOf(prefix);
  const client = await connectRedis(url, onError);
  let subscriber: Redis;
  try {
    await ensureFormat(client, formatKey, isWorker);
    subscriber = await connectRedis(url, () => {});
  } catch (error) {
    client.disconnect();
    throw error;
  }
  const channels = new Channels(client, subscriber, `${prefix}:`, onError);

  async function close(): Promise<void> {
    channels.close();
    subscriber.disconnect();
    // The ping makes the commands that were already sent get their replies first.
    await client.ping().catch(() => {});
    client.disconnect();
  }

  return {
    ...createEntries(client, `${prefix}:`),
    ...createLogs(client, `${prefix}:log:`),
    publish: (channel, message) => channels.publish(channel, message),
    subscribe: (channel, handler) => channels.subscribe(channel, handler),
    close,
  };
}
