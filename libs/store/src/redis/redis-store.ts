import type { Redis } from "ioredis";
import { createBlockStorage } from "../audit/block-storage.ts";
import type { StoreAudit } from "../audit/ports.ts";
import type { Store } from "../store.ts";
import { createAuditBlocks } from "./audit-blocks.ts";
import { createAuditJournal } from "./audit-journal.ts";
import { Channels } from "./channels.ts";
import { askRedis, connectRedis, type RedisAddress } from "./connect.ts";
import { createEntries } from "./entries.ts";
import { ensureFormat, restoreFormat } from "./format.ts";
import { readInfo, spaceIn } from "./info.ts";
import { createRecords } from "./records.ts";
import { Replication } from "./replication.ts";

const SWEEP_MS = 5000;

export interface RedisStoreOptions extends RedisAddress {
  /** Set for a worker, whose Redis user may read the format version but not write it. */
  isWorker?: boolean;
}

/** `onError` is called for outages and for handlers that throw. */
export async function openRedisStore(
  { url, prefix, isWorker = false }: RedisStoreOptions,
  onError: (error: unknown) => void,
): Promise<Store & { audit: StoreAudit }> {
  const client = await connectRedis(url, onError);
  let subscriber: Redis;
  try {
    await ensureFormat(client, prefix, isWorker);
    subscriber = await connectRedis(url, () => {});
  } catch (error) {
    client.disconnect();
    throw error;
  }
  const channels = new Channels(client, subscriber, `${prefix}:`, onError);
  const replication = new Replication(client, url, `${prefix}:replication-marker`);
  const { removeExpired, ...records } = createRecords(client, `${prefix}:`);
  // The connection reports its own outages, and the next sweep tries again.
  const tidy = (): void => void Promise.allSettled([restoreFormat(client, prefix), removeExpired()]);
  const sweep = isWorker ? undefined : setInterval(tidy, SWEEP_MS).unref();
  if (!isWorker) client.on("ready", tidy);

  async function close(): Promise<void> {
    clearInterval(sweep);
    channels.close();
    subscriber.disconnect();
    await replication.close();
    // The ping makes the commands that were already sent get their replies first.
    await client.ping().catch(() => {});
    client.disconnect();
  }

  return {
    ...createEntries(client, `${prefix}:`),
    ...records,
    audit: {
      journal: createAuditJournal(client, `${prefix}:`),
      storage: createBlockStorage(createAuditBlocks(client, `${prefix}:`)),
    },
    publish: (channel, message) => channels.publish(channel, message),
    subscribe: (channel, handler) => channels.subscribe(channel, handler),
    durably: (write) => replication.durably(write),
    space: async () => spaceIn(await askRedis(client, () => readInfo(client, "memory"))),
    close,
  };
}
