import type { Redis } from "ioredis";
import { askRedis } from "./connect.ts";

/** The keys of any type that start with the prefix (taken literally), about `count` at a time. */
export async function* scanKeys(client: Redis, prefix: string, count = 1000): AsyncGenerator<string[]> {
  const pattern = `${prefix.replace(/[\\*?[\]]/g, "\\$&")}*`;
  let cursor = "0";
  do {
    const [next, keys] = await askRedis(client, () => client.scan(cursor, "MATCH", pattern, "COUNT", count));
    if (keys.length > 0) yield keys;
    cursor = next;
  } while (cursor !== "0");
}
