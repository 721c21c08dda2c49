import type { Redis } from "ioredis";
import { FORMAT_VERSION, WAS_FORMAT_1 } from "../format.ts";
import { StoreError } from "../store-error.ts";
import { askRedis } from "./connect.ts";

/** The format key starts with this while an import runs, so that no gateway opens half of one. */
export const IMPORT_MARKER_PREFIX = "importing:";

export function formatKeyOf(prefix: string): string {
  if (/^[\w-]{1,64}$/.test(prefix)) return `${prefix}.format`;
  throw new StoreError("The Redis prefix must be 1 to 64 letters, digits, _ or -. Toolyard adds the colon.");
}

// Every gateway of format 1 is subscribed to the channel in ARGV[2] for as long as it is connected.
const UPGRADE = `
  local version = redis.call("GET", KEYS[1])
  if version == "1" and redis.call("PUBSUB", "NUMSUB", ARGV[2])[2] == 0 then
    redis.call("SET", KEYS[2], "")
  elseif version then
    return version
  end
  redis.call("SET", KEYS[1], ARGV[1])
  return ARGV[1]
`;

/**
 * Marks an unused Redis with the current format, upgrades one of format 1, and refuses any other. A worker
 * changes nothing, and takes either format, since it uses no key that differs between them.
 */
export async function ensureFormat(client: Redis, prefix: string, isWorker: boolean): Promise<void> {
  const key = formatKeyOf(prefix);
  const channel = `${prefix}:approvals@${client.options.db}`;
  const found = await askRedis(client, async () =>
    isWorker
      ? client.get(key)
      : client.eval(UPGRADE, 2, key, `${prefix}:${WAS_FORMAT_1}`, FORMAT_VERSION, channel),
  );
  const version = String(found ?? FORMAT_VERSION);
  if (version === String(FORMAT_VERSION) || (isWorker && version === "1")) return;
  if (version === "1") {
    throw new StoreError(
      `An older gateway is running on this Redis, so the store was not upgraded to format ${FORMAT_VERSION}. Stop every older gateway, then start this one again.`,
    );
  }
  if (version.startsWith(IMPORT_MARKER_PREFIX)) {
    throw new StoreError(
      'A "toolyard migrate" into this Redis has not finished. Wait for it or, if it was stopped, run it again.',
    );
  }
  const writer = /^\d{1,9}$/.test(version) ? `a newer Toolyard (store format ${version})` : "another program";
  throw new StoreError(
    `The Redis key ${key} was written by ${writer}, and this version reads format ${FORMAT_VERSION}. Nothing was changed. Upgrade Toolyard, or choose another --redis-prefix.`,
  );
}

/** A Redis that has restarted empty would otherwise look unused, and an older release could take it. */
export async function restoreFormat(client: Redis, prefix: string): Promise<void> {
  await askRedis(client, () => client.set(formatKeyOf(prefix), FORMAT_VERSION, "NX"));
}
