import type { Redis } from "ioredis";
import { lifetimeOf } from "../lifetime.ts";
import type { EntryStore } from "../store.ts";
import { askRedis } from "./connect.ts";
import { scanKeys } from "./scan-keys.ts";

/** The size of a scan's batch. It is small because one value can be a job's whole result. */
const SCAN_COUNT = 50;

// A value that may be absent is passed as "" when it is, and with a leading "=" when it is not.
const COMPARE_AND_SET = `
  local expected, next, lifetime = ARGV[1], ARGV[2], ARGV[3]
  local current = redis.call("GET", KEYS[1])
  if (current and "=" .. current or "") ~= expected then
    return 0
  end
  if next == "" then
    redis.call("DEL", KEYS[1])
  elseif lifetime == "keep" then
    redis.call("SET", KEYS[1], string.sub(next, 2), "KEEPTTL")
  else
    redis.call("SET", KEYS[1], string.sub(next, 2))
    if lifetime ~= "" then
      redis.call("PEXPIRE", KEYS[1], lifetime)
    end
  end
  return 1
`;

const INCREMENT = `
  local isNew = redis.call("EXISTS", KEYS[1]) == 0
  local count = redis.call("INCRBY", KEYS[1], ARGV[2])
  if isNew then
    redis.call("PEXPIRE", KEYS[1], ARGV[1])
  end
  return count
`;

/** The store's entries, as Redis strings under a prefix. */
export function createEntries(client: Redis, prefix: string): EntryStore {
  const ask = <T>(command: () => Promise<T>): Promise<T> => askRedis(client, command);

  return {
    get: async (key) => (await ask(() => client.get(prefix + key))) ?? undefined,
    async set(key, value, ttlMs) {
      const lifetime = ttlMs === undefined ? undefined : lifetimeOf(ttlMs);
      if (lifetime === undefined) await ask(() => client.set(prefix + key, value));
      else if (lifetime > 0) await ask(() => client.set(prefix + key, value, "PX", lifetime));
      else await ask(() => client.del(prefix + key));
    },
    async delete(key) {
      await ask(() => client.del(prefix + key));
    },
    async *scan(keyPrefix = "") {
      for await (const keys of scanKeys(client, prefix + keyPrefix, SCAN_COUNT)) {
        const [values, lifetimes] = await ask(() =>
          Promise.all([client.mget(keys), Promise.all(keys.map((key) => client.pttl(key)))]),
        );
        yield keys.flatMap((key, index) => {
          // MGET gives null for a key that is not a string, and PTTL gives -1 for one that never expires.
          const [value, lifetime = -1] = [values[index], lifetimes[index]];
          const expiresAt = lifetime === -1 ? undefined : Date.now() + lifetime;
          return typeof value === "string" ? { key: key.slice(prefix.length), value, expiresAt } : [];
        });
      }
    },
    async compareAndSet(key, expected, next, ttlMs) {
      const [from, to] = [scriptArgumentOf(expected), scriptArgumentOf(next)];
      const lifetime = typeof ttlMs === "number" ? lifetimeOf(ttlMs) : (ttlMs ?? "");
      return (await ask(() => client.eval(COMPARE_AND_SET, 1, prefix + key, from, to, lifetime))) === 1;
    },
    async touch(key, ttlMs) {
      const lifetime = lifetimeOf(ttlMs);
      return (await ask(() => client.pexpire(prefix + key, lifetime))) === 1;
    },
    async increment(key, ttlMs, by = 1) {
      const lifetime = lifetimeOf(ttlMs);
      return Number(await ask(() => client.eval(INCREMENT, 1, prefix + key, lifetime, by)));
    },
  };
}

export function scriptArgumentOf(value: string | undefined): string {
  return value === undefined ? "" : `=${value}`;
}
