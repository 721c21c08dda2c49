import type { Redis } from "ioredis";
import { type Block, type BlockStore, TERM_LENGTH } from "../audit/blocks.ts";
import type { BinCount, ScopeTotal } from "../audit/counters.ts";
import { ID_LENGTH } from "../audit/entry.ts";
import { askRedis } from "./connect.ts";

const KEYS_A_PAGE = 32;
const SCOPES_A_SCAN = 2000;

// The keys are a hash of the blocks, a sorted set of their keys, the index, and the prefix of the counters.
const READ_BLOCK = `
  local key = redis.call(ARGV[1], KEYS[2], ARGV[2], ARGV[3], "LIMIT", 0, 1)[1]
  return key and { key, redis.call("HGET", KEYS[1], key) } or {}
`;

// Each member of a sorted set costs about 100 bytes. So a member of the index is a page: a term, followed
// by several blocks' keys in order. A bucket of counters is a hash from each scope to its bins, as JSON.
const CHANGE = `
  local id, oldKey, oldBody, change = ARGV[1], ARGV[2], ARGV[3], cjson.decode(ARGV[4])
  local current = redis.call("ZREVRANGEBYLEX", KEYS[2], "[" .. id, "-", "LIMIT", 0, 1)[1] or ""
  if current ~= oldKey or (redis.call("HGET", KEYS[1], current) or "") ~= oldBody then
    return 0
  end

  -- Redis refuses a script for lack of memory only at its first write, so a write that needs memory is first.
  for at = 5, #ARGV, 2 do
    redis.call("HSET", KEYS[1], ARGV[at], ARGV[at + 1])
    redis.call("ZADD", KEYS[2], 0, ARGV[at])
  end
  if #ARGV == 4 then
    redis.call("HDEL", KEYS[1], oldKey)
    redis.call("ZREM", KEYS[2], oldKey)
  end

  -- Lua compares text by Redis's locale, which need not be the order of the sorted set.
  local function isAfter(a, b)
    local at = 1
    while at < #a and a:byte(at) == b:byte(at) do
      at = at + 1
    end
    return a:byte(at) > b:byte(at)
  end
  local function post(term, key, replacement)
    local page = redis.call("ZREVRANGEBYLEX", KEYS[3], "[" .. term .. key .. "~", "[" .. term, "LIMIT", 0, 1)[1]
    local keys = page and page:sub(${TERM_LENGTH + 1}) or ""
    local at = #keys
    while at > 0 and isAfter(keys:sub(at - ${ID_LENGTH - 1}, at), key) do
      at = at - ${ID_LENGTH}
    end
    local head = keys:sub(1, at)
    if head:sub(-${ID_LENGTH}) == key then
      head = head:sub(1, -${ID_LENGTH + 1})
    end
    keys = head .. replacement .. keys:sub(at + 1)
    if page then
      redis.call("ZREM", KEYS[3], page)
    end
    for from = 1, #keys, ${KEYS_A_PAGE * ID_LENGTH} do
      redis.call("ZADD", KEYS[3], "0", term .. keys:sub(from, from + ${KEYS_A_PAGE * ID_LENGTH - 1}))
    end
  end
  for _, posting in ipairs(change.removed) do
    post(posting[1], posting[2], "")
  end
  for _, posting in ipairs(change.added) do
    post(posting[1], posting[2], posting[2])
  end

  for _, update in ipairs(change.counters) do
    local buckets, start, scope = KEYS[4] .. update[1], string.format("%.0f", update[2]), update[3]
    local bins = cjson.decode(redis.call("HGET", buckets .. ":" .. start, scope) or "{}")
    for _, count in ipairs(update[4]) do
      local bin = string.format("%d", count[1])
      bins[bin] = (bins[bin] or 0) + count[2]
    end
    if redis.call("HSET", buckets .. ":" .. start, scope, cjson.encode(bins)) == 1 then
      redis.call("ZADD", buckets, start, start)
    end
  end
  return 1
`;

const READ_COUNTERS = `
  local found = {}
  for _, start in ipairs(redis.call("ZRANGEBYSCORE", KEYS[1], ARGV[2], "(" .. ARGV[3])) do
    found[#found + 1] = redis.call("HGET", KEYS[1] .. ":" .. start, ARGV[1]) or "{}"
  end
  return found
`;

const DELETE_COUNTERS = `
  local starts = redis.call("ZRANGEBYSCORE", KEYS[1], "-inf", "(" .. ARGV[1], "LIMIT", 0, 100)
  for _, start in ipairs(starts) do
    redis.call("UNLINK", KEYS[1] .. ":" .. start)
    redis.call("ZREM", KEYS[1], start)
  end
  return #starts
`;

/** `prefix` ends with a colon. */
export function createAuditBlocks(client: Redis, prefix: string): BlockStore {
  const ask = <T>(command: () => Promise<T>): Promise<T> => askRedis(client, command);
  const [bodies, index, counters] = [
    `${prefix}audit:blocks`,
    `${prefix}audit:index`,
    `${prefix}audit:counters:`,
  ];
  const keys = [bodies, `${prefix}audit:keys`, index, counters];

  async function readBlock(...range: string[]): Promise<Block | undefined> {
    // The driver does not type replies; the script returns a key and a body, or nothing.
    const [key, body] = (await ask(() =>
      client.callBuffer("eval", READ_BLOCK, 4, ...keys, ...range),
    )) as Buffer[];
    return key && body && { key: key.toString(), body };
  }

  return {
    blockFor: (id) => readBlock("ZREVRANGEBYLEX", `[${id}`, "-"),
    oldestBlock: () => readBlock("ZRANGEBYLEX", "-", "+"),
    async bodiesOf(wanted) {
      const found = wanted.length > 0 ? await ask(() => client.hmgetBuffer(bodies, ...wanted)) : [];
      return found.map((body) => body ?? undefined);
    },
    async keysBefore(term, id) {
      const pages = await ask(() => client.zrevrangebylex(index, `(${term}${id}`, `[${term}`, "LIMIT", 0, 2));
      return pages.flatMap((page) => keysIn(page).reverse()).filter((key) => key < id);
    },
    async change({ id, old, blocks, ...rest }) {
      const written = blocks.flatMap(({ key, body }) => [key, body]);
      const args = [id, old?.key ?? "", old?.body ?? "", JSON.stringify(rest), ...written];
      return (await ask(() => client.eval(CHANGE, 4, ...keys, ...args))) === 1;
    },
    async readCounters({ scope, width, from, to }) {
      // The driver does not type replies; the script returns each bucket's JSON.
      const found = (await ask(() =>
        client.eval(READ_COUNTERS, 1, counters + width, scope, from, to),
      )) as string[];
      const sums = new Map<number, number>();
      for (const [bin, calls] of found.flatMap((text) => Object.entries<number>(JSON.parse(text)))) {
        sums.set(Number(bin), (sums.get(Number(bin)) ?? 0) + calls);
      }
      return [...sums] satisfies BinCount[];
    },
    async readTotals({ prefix: scopePrefix, width, start }) {
      // A scan may give a field twice.
      const totals = new Map<string, ScopeTotal>();
      let cursor = "0";
      do {
        const [next, fields] = await ask(() =>
          client.hscan(
            `${counters}${width}:${start}`,
            cursor,
            "MATCH",
            `${scopePrefix}*`,
            "COUNT",
            SCOPES_A_SCAN,
          ),
        );
        for (let at = 0; at < fields.length; at += 2) {
          const [scope = "", bins = "{}"] = fields.slice(at, at + 2);
          totals.set(scope, totalOf(scope, JSON.parse(bins)));
        }
        cursor = next;
      } while (cursor !== "0");
      return [...totals.values()];
    },
    deleteCounters: async (width, time) =>
      (await ask(() => client.eval(DELETE_COUNTERS, 1, counters + width, time))) !== 0,
  };
}

function totalOf(scope: string, bins: Record<string, number>): ScopeTotal {
  let [calls, errors] = [0, 0];
  for (const [bin, count] of Object.entries(bins)) {
    calls += count;
    errors += count * (Number(bin) % 2);
  }
  return [scope, calls, errors];
}

function keysIn(page: string): string[] {
  const keys: string[] = [];
  for (let at = TERM_LENGTH; at < page.length; at += ID_LENGTH) keys.push(page.slice(at, at + ID_LENGTH));
  return keys;
}
