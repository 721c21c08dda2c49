import type { Redis } from "ioredis";
import { StoreError } from "../store-error.ts";
import { askRedis } from "./connect.ts";

export const FORMAT_VERSION = "1";
/** The format key starts with this while an import runs, so that no gateway opens half of one. */
export const IMPORT_MARKER_PREFIX = "importing:";

export function formatKeyOf(prefix: string): string {
  if (/^[\w-]{1,64}$/.test(prefix)) return `${prefix}.format`;
  throw new StoreError("The Redis prefix must be 1 to 64 letters, digits, _ or -. Toolyard adds the colon.");
}

/** Refuses a Redis of another format. Unless `isReadOnly`, it marks an unused one with this format. */
export async function ensureFormat(client: Redis, key: string, isReadOnly: boolean): Promise<void> {
  if (!isReadOnly) await askRedis(client, () => client.set(key, FORMAT_VERSION, "NX"));
  const version = await askRedis(client, () => client.get(key));
  if (version === null || version === FORMAT_VERSION) return;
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
