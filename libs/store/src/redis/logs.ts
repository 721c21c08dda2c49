import type { Redis } from "ioredis";
import { lifetimeOf } from "../lifetime.ts";
import type { LogStore } from "../store.ts";
import { askRedis } from "./connect.ts";

// A stream's ids are times by Redis's clock, so that is the clock to trim by.
const APPEND = `
  local id = redis.call("XADD", KEYS[1], "*", "text", ARGV[1])
  local oldest = math.max(0, tonumber(string.match(id, "%d+")) - tonumber(ARGV[2]))
  redis.call("XTRIM", KEYS[1], "MINID", string.format("%d", oldest))
  redis.call("PEXPIRE", KEYS[1], ARGV[2])
`;

/** The append-only logs of the store, as Redis streams under a prefix. */
export function createLogs(client: Redis, prefix: string): LogStore {
  return {
    async append(log, text, keepMs) {
      const lifetime = lifetimeOf(keepMs);
      await askRedis(client, () => client.eval(APPEND, 1, prefix + log, text, lifetime));
    },
    async readLog(log, limit, from = "+") {
      const records = await askRedis(client, () => client.xrevrange(prefix + log, from, "-", "COUNT", limit));
      return records.map(([id, [, text = ""]]) => ({ id, text }));
    },
  };
}
