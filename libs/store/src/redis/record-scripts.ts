// A collection has four keys: a hash of values, a hash of each record's index keys, a sorted set of all
// index keys in byte order, and a sorted set of expiry times by Redis's clock. The fifth key is shared:
// a hash of each collection's revision.
const PRELUDE = `
  local values, keysOf, index, expiry, revisions = unpack(KEYS)
  local time = redis.call("TIME")
  local now = time[1] * 1000 + math.floor(time[2] / 1000)

  local function read(id)
    local expiresAt = redis.call("ZSCORE", expiry, id)
    if expiresAt and tonumber(expiresAt) <= now then return false end
    return redis.call("HGET", values, id)
  end

  local function remove(id)
    for _, key in ipairs(cjson.decode(redis.call("HGET", keysOf, id) or "[]")) do
      redis.call("ZREM", index, key)
    end
    redis.call("HDEL", values, id)
    redis.call("HDEL", keysOf, id)
    redis.call("ZREM", expiry, id)
  end
`;

export const GET_RECORD = `${PRELUDE} return read(ARGV[1])`;

// A value that may be absent is passed as "" when it is, and with a leading "=" when it is not.
export const SWAP_RECORD = `${PRELUDE}
  local collection, id, expected, next, indexKeys, lifetime = unpack(ARGV)
  local current = read(id)
  if (current and "=" .. current or "") ~= expected then return 0 end
  if next == "" then
    remove(id)
  elseif indexKeys == "" then
    if current then redis.call("HSET", values, id, string.sub(next, 2)) end
  else
    -- A full Redis refuses a script only at its first write, so that must be one which takes memory.
    redis.call("HSET", values, id, "")
    remove(id)
    redis.call("HSET", values, id, string.sub(next, 2))
    redis.call("HSET", keysOf, id, indexKeys)
    for _, key in ipairs(cjson.decode(indexKeys)) do redis.call("ZADD", index, 0, key) end
    if lifetime ~= "" then redis.call("ZADD", expiry, string.format("%d", now + lifetime), id) end
  end
  redis.call("HINCRBY", revisions, collection, 1)
  return 1
`;

// It returns the last key that it read, or "" at the end, and then each live record's id and value.
export const READ_INDEX = `${PRELUDE}
  local command, from, to, limit = unpack(ARGV)
  local keys = redis.call(command, index, from, to, "LIMIT", 0, limit)
  local reply = { keys[tonumber(limit)] or "" }
  for _, key in ipairs(keys) do
    local id = string.sub(key, string.find(key, "\\n", 1, true) + 1)
    local value = read(id)
    if value then
      table.insert(reply, id)
      table.insert(reply, value)
    end
  end
  return reply
`;

// It removes a batch of expired records, and returns whether there may be more.
export const REMOVE_EXPIRED = `${PRELUDE}
  local ids = redis.call("ZRANGEBYSCORE", expiry, "-inf", string.format("%d", now), "LIMIT", 0, 200)
  for _, id in ipairs(ids) do remove(id) end
  return #ids == 200 and 1 or 0
`;
