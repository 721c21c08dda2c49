import type { Redis } from "ioredis";
import { lifetimeOf } from "../lifetime.ts";
import type { StoreEntry } from "../store.ts";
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

/** The keyed values of the store, as Redis strings under a prefix. */
export class Entries {
  readonly #client: Redis;
  readonly #prefix: string;

  constructor(client: Redis, prefix: string) {
    this.#client = client;
    this.#prefix = prefix;
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#ask((redis) => redis.get(this.#prefix + key))) ?? undefined;
  }

  async set(key: string, value: string, ttlMs?: number): Promise<void> {
    const lifetime = ttlMs === undefined ? undefined : lifetimeOf(ttlMs);
    if (lifetime === undefined) await this.#ask((redis) => redis.set(this.#prefix + key, value));
    else if (lifetime > 0) await this.#ask((redis) => redis.set(this.#prefix + key, value, "PX", lifetime));
    else await this.delete(key);
  }

  async delete(key: string): Promise<void> {
    await this.#ask((redis) => redis.del(this.#prefix + key));
  }

  async list(prefix: string): Promise<StoreEntry[]> {
    // A scan can give a key twice.
    const found = new Map<string, string>();
    for await (const batch of this.#batches(prefix)) {
      for (const { key, value } of batch) found.set(key, value);
    }
    return [...found]
      .map(([key, value]) => ({ key, value, bytes: Buffer.from(key) }))
      .sort((a, b) => a.bytes.compare(b.bytes))
      .map(({ key, value }) => ({ key, value }));
  }

  scan(): AsyncIterable<StoreEntry[]> {
    return this.#batches("", SCAN_COUNT);
  }

  async compareAndSet(
    key: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs?: number | "keep",
  ): Promise<boolean> {
    const [from, to] = [optional(expected), optional(next)];
    const lifetime = typeof ttlMs === "number" ? lifetimeOf(ttlMs) : (ttlMs ?? "");
    return (
      (await this.#ask((redis) => redis.eval(COMPARE_AND_SET, 1, this.#prefix + key, from, to, lifetime))) ===
      1
    );
  }

  async touch(key: string, ttlMs: number): Promise<boolean> {
    const lifetime = lifetimeOf(ttlMs);
    return (await this.#ask((redis) => redis.pexpire(this.#prefix + key, lifetime))) === 1;
  }

  async increment(key: string, ttlMs: number, by = 1): Promise<number> {
    const lifetime = lifetimeOf(ttlMs);
    return Number(await this.#ask((redis) => redis.eval(INCREMENT, 1, this.#prefix + key, lifetime, by)));
  }

  async *#batches(prefix: string, count?: number): AsyncIterable<StoreEntry[]> {
    for await (const keys of scanKeys(this.#client, this.#prefix + prefix, count)) {
      // MGET gives null for a key that is not a string, such as a log or one of the queue's lists.
      const values = await this.#ask((redis) => redis.mget(keys));
      yield keys.flatMap((key, index) => {
        const value = values[index];
        return typeof value === "string" ? { key: key.slice(this.#prefix.length), value } : [];
      });
    }
  }

  #ask<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    return askRedis(this.#client, () => command(this.#client));
  }
}

function optional(value: string | undefined): string {
  return value === undefined ? "" : `=${value}`;
}
