import type { Redis } from "ioredis";
import { entriesOfFormat1, FORMAT_1_RECORDS } from "../audit/format-1.ts";
import type { AuditJournal } from "../audit/ports.ts";
import { WAS_FORMAT_1 } from "../format.ts";
import { askRedis } from "./connect.ts";

// The keys are the writers by the time of their last write, the outbox, and a writer's list of running calls.
// Times are by Redis's clock, since the gateways' clocks may differ.
const NOW = `
  local time = redis.call("TIME")
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
`;
const ADD_RUNNING = `${NOW}
  redis.call("RPUSH", KEYS[3], ARGV[2])
  redis.call("ZADD", KEYS[1], now, ARGV[1])
`;
const COMMIT = `${NOW}
  for at = 3, #ARGV do
    redis.call("XADD", KEYS[2], "*", "entries", ARGV[at])
  end
  redis.call("DEL", KEYS[3])
  if ARGV[2] == "" then
    redis.call("ZREM", KEYS[1], ARGV[1])
  else
    redis.call("RPUSH", KEYS[3], ARGV[2])
    redis.call("ZADD", KEYS[1], now, ARGV[1])
  end
`;
const RECOVER = `${NOW}
  for _, writer in ipairs(redis.call("ZRANGEBYSCORE", KEYS[1], "-inf", now - ARGV[1])) do
    for _, text in ipairs(redis.call("LRANGE", KEYS[3] .. writer, 0, -1)) do
      redis.call("XADD", KEYS[2], "*", "entries", text)
    end
    redis.call("DEL", KEYS[3] .. writer)
    redis.call("ZREM", KEYS[1], writer)
  end
`;
// A key of another type takes the place of format 1's stream, so that an old replica's writes to it fail.
const TAKE_FORMAT_1 = `
  local kind = redis.call("TYPE", KEYS[1]).ok
  if kind == "stream" then
    redis.call("RENAME", KEYS[1], KEYS[2])
    redis.call("PERSIST", KEYS[2])
  end
  if kind ~= "hash" and redis.call("EXISTS", KEYS[3]) == 1 then
    redis.call("HSET", KEYS[1], "moved", "by format 2")
  end
  if redis.call("XLEN", KEYS[2]) == 0 then
    redis.call("DEL", KEYS[2])
  end
`;

/** `prefix` ends with a colon. */
export function createAuditJournal(client: Redis, prefix: string): AuditJournal {
  const ask = <T>(command: () => Promise<T>): Promise<T> => askRedis(client, command);
  const [outbox, format1] = [`${prefix}audit:outbox`, `${prefix}audit:format-1`];

  async function run(script: string, writer: string, ...args: Array<string | number>): Promise<void> {
    const keys = [`${prefix}audit:writers`, outbox, `${prefix}audit:running:${writer}`];
    await ask(() => client.eval(script, 3, ...keys, ...args));
  }

  async function readOldest(stream: string, count: number): Promise<Array<{ id: string; text: string }>> {
    const records = await ask(() => client.xrange(stream, "-", "+", "COUNT", count));
    return records.map(([id, [, text = ""]]) => ({ id, text }));
  }

  async function removeThrough(stream: string, id: string): Promise<void> {
    const [time, number] = id.split("-");
    await ask(() => client.xtrim(stream, "MINID", `${time}-${Number(number) + 1}`));
  }

  return {
    addRunning: (writer, text) => run(ADD_RUNNING, writer, writer, text),
    commit: (writer, running, batches) => run(COMMIT, writer, writer, running ?? "", ...batches),
    recover: (silentMs) => run(RECOVER, "", silentMs),
    async oldestBatch() {
      const [record] = await readOldest(outbox, 1);
      return record && { entries: JSON.parse(record.text), remove: () => removeThrough(outbox, record.id) };
    },
    countBatches: () => ask(() => client.xlen(outbox)),
    async oldestOfFormat1() {
      await ask(() => client.eval(TAKE_FORMAT_1, 3, `${prefix}log:audit`, format1, prefix + WAS_FORMAT_1));
      const records = await readOldest(format1, FORMAT_1_RECORDS);
      const entries = records.flatMap(({ id, text }) => entriesOfFormat1(id, text));
      const last = records.at(-1);
      return last && { entries, remove: () => removeThrough(format1, last.id) };
    },
  };
}
