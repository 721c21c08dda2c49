import type { Redis } from "ioredis";
import { lifetimeOf } from "../lifetime.ts";
import type { RecordStore, RecordWrite, StoredRecord } from "../store.ts";
import { askRedis } from "./connect.ts";
import { scriptArgumentOf } from "./entries.ts";
import { GET_RECORD, READ_INDEX, REMOVE_EXPIRED, SWAP_RECORD } from "./record-scripts.ts";

const SCAN_COUNT = 50;

/** The keys that the scripts take, in order. `prefix` ends with a colon. */
function keysOf(prefix: string, collection: string): [string, string, string, string, string] {
  const key = `${prefix}records:${collection}`;
  return [key, `${key}:keys`, `${key}:index`, `${key}:expiry`, `${prefix}record-revisions`];
}

/** The arguments of EVAL that make `swapRecord`'s change. */
export function swapArguments(
  prefix: string,
  collection: string,
  id: string,
  expected: string | undefined,
  next: RecordWrite | undefined,
): [string, string, ...string[]] {
  const values = [expected, next?.value].map(scriptArgumentOf);
  const indexKeys = next?.indexKeys ? JSON.stringify(next.indexKeys) : "";
  const lifetime = next?.ttlMs === undefined ? "" : String(lifetimeOf(next.ttlMs));
  return [SWAP_RECORD, "5", ...keysOf(prefix, collection), collection, id, ...values, indexKeys, lifetime];
}

/** Collections as Redis hashes and sorted sets. Redis cannot expire their members, so call `removeExpired` now and then. */
export function createRecords(
  client: Redis,
  prefix: string,
): RecordStore & { removeExpired(): Promise<void> } {
  const ask = <T>(command: () => Promise<T>): Promise<T> => askRedis(client, command);
  const [, , , , revisions] = keysOf(prefix, "");

  function run<Reply>(
    script: string,
    collection: string,
    ...args: Array<string | Buffer | number>
  ): Promise<Reply> {
    // The driver does not type replies; each caller states what its script returns.
    return ask(() => client.eval(script, 5, ...keysOf(prefix, collection), ...args)) as Promise<Reply>;
  }

  async function removeExpiredOf(collection: string): Promise<void> {
    while (await run<number>(REMOVE_EXPIRED, collection));
  }

  return {
    getRecord: async (collection, id) => (await run<string | null>(GET_RECORD, collection, id)) ?? undefined,
    async swapRecord(collection, id, expected, next) {
      const args = swapArguments(prefix, collection, id, expected, next);
      return (await ask(() => client.eval(...args))) === 1;
    },
    async readIndex(collection, { prefix: keyPrefix, after, isReversed, limit }) {
      const [low, high] = boundsOf(keyPrefix);
      const [command, start, end] = isReversed ? ["ZREVRANGEBYLEX", high, low] : ["ZRANGEBYLEX", low, high];
      const from = after === undefined ? start : `(${after}`;
      const [last, ...pairs] = await run<string[]>(READ_INDEX, collection, command, from, end, limit);
      return { records: recordsIn(pairs), last: last || undefined };
    },
    async countIndex(collection, keyPrefix) {
      const [, , index] = keysOf(prefix, collection);
      await removeExpiredOf(collection);
      return ask(() => client.zlexcount(index, ...boundsOf(keyPrefix)));
    },
    revisionOf: async (collection) => Number(await ask(() => client.hget(revisions, collection))),
    async *scanRecords() {
      for (const collection of await ask(() => client.hkeys(revisions))) {
        const [values] = keysOf(prefix, collection);
        await removeExpiredOf(collection);
        let cursor = "0";
        do {
          const [next, pairs] = await ask(() => client.hscan(values, cursor, "COUNT", SCAN_COUNT));
          if (pairs.length > 0) yield recordsIn(pairs).map((record) => ({ collection, ...record }));
          cursor = next;
        } while (cursor !== "0");
      }
    },
    async removeExpired() {
      for (const collection of await ask(() => client.hkeys(revisions))) await removeExpiredOf(collection);
    },
  };
}

/** No UTF-8 text contains the byte 0xff, so the second bound sorts after every key with the prefix. */
function boundsOf(prefix: string): [Buffer, Buffer] {
  const low = Buffer.from(`(${prefix}`);
  return [low, Buffer.concat([low, Buffer.of(0xff)])];
}

function recordsIn(pairs: string[]): StoredRecord[] {
  return pairs.flatMap((id, index) => (index % 2 === 0 ? { id, value: pairs[index + 1] ?? "" } : []));
}
