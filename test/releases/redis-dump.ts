import { isUtf8 } from "node:buffer";
import type { Redis } from "ioredis";

/** Every time in a dump is relative to the moment of the dump, so it loads the same on any day. */
type Entry = { key: string; ttlMs?: number } & (
  | { type: "string"; value: string }
  | { type: "hash"; value: Record<string, string> }
  | { type: "base64-hash"; value: Record<string, string> }
  | { type: "zset"; value: [member: string, score: number][] }
  | { type: "stream"; value: { ageMs: number; fields: string[] }[] }
);

async function timeOf(redis: Redis): Promise<number> {
  const [seconds, microseconds] = await redis.time();
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}

/** The scores of a collection's expiry are times by Redis's clock. */
function originOf(key: string, now: number): number {
  return key.endsWith(":expiry") ? now : 0;
}

/** All keys, one JSON object a line. Unlike an RDB file, any version of Redis can be given it. */
export async function dumpRedis(redis: Redis): Promise<string> {
  const now = await timeOf(redis);
  async function entryOf(key: string): Promise<Entry> {
    const [type, ttl] = [await redis.type(key), await redis.pttl(key)];
    const head = { key, ttlMs: ttl < 0 ? undefined : ttl };
    if (type === "string") return { ...head, type, value: String(await redis.get(key)) };
    if (type === "hash") {
      const fields = Object.entries(await redis.hgetallBuffer(key));
      // The audit log's blocks are compressed.
      const isText = fields.every(([, bytes]) => isUtf8(bytes));
      const value = fields.map(([field, bytes]) => [field, bytes.toString(isText ? "utf8" : "base64")]);
      return { ...head, type: isText ? type : "base64-hash", value: Object.fromEntries(value) };
    }
    if (type === "zset") {
      const flat = await redis.zrange(key, "0", "-1", "WITHSCORES");
      const members = flat.filter((_, at) => at % 2 === 0);
      return {
        ...head,
        type,
        value: members.map((member, at) => [member, Number(flat[2 * at + 1]) - originOf(key, now)]),
      };
    }
    if (type !== "stream") throw new Error(`${key} is a ${type}, which a dump cannot hold yet.`);
    const records = await redis.xrange(key, "-", "+");
    const value = records.map(([id, fields]) => ({ ageMs: now - Number.parseInt(id, 10), fields }));
    return { ...head, type, value };
  }
  const entries = await Promise.all((await redis.keys("*")).sort().map(entryOf));
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

export async function loadRedis(redis: Redis, dump: string): Promise<void> {
  const now = await timeOf(redis);
  for (const line of dump.trimEnd().split("\n")) {
    const { key, ttlMs, type, value }: Entry = JSON.parse(line);
    if (type === "string") await redis.set(key, value);
    else if (type === "hash") await redis.hset(key, value);
    else if (type === "base64-hash")
      for (const [field, text] of Object.entries(value))
        await redis.hset(key, field, Buffer.from(text, "base64"));
    else if (type === "zset")
      for (const [member, score] of value) await redis.zadd(key, score + originOf(key, now), member);
    else for (const { ageMs, fields } of value) await redis.xadd(key, `${now - ageMs}-*`, ...fields);
    if (ttlMs !== undefined) await redis.pexpire(key, ttlMs);
  }
}
