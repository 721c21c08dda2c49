import { shellWord } from "@toolyard/config";
import { migrateToRedis } from "@toolyard/gateway";
import { UsageError } from "./exit.ts";
import { noteMigration } from "./migration-note.ts";
import { complain, count, say, warn } from "./output.ts";
import type { FileFlags } from "./paths.ts";
import { type RedisFlags, redisAddressOf } from "./redis-address.ts";
import { serviceOptions } from "./service-options.ts";

export async function migrate(flags: FileFlags & RedisFlags): Promise<void> {
  const redis = redisAddressOf(flags);
  if (!redis) throw new UsageError("Name the Redis to copy to, with --redis or TOOLYARD_REDIS_URL.");
  const options = await serviceOptions(flags, warn);
  const { entries, keyFile, unopened } = await migrateToRedis({ ...options, redis });

  // The URL may hold a password.
  const { host } = new URL(redis.url);
  say(`Copied ${count(entries, "key")} and the audit log from ${options.dataDir} to the Redis at ${host}.`);
  if (unopened > 0) {
    warn(
      `No key that was given opens ${unopened} of them, such as old jobs and chats. Gateways need theirs as TOOLYARD_SECRET_KEY_PREVIOUS.`,
    );
  }
  const key = keyFile ? `TOOLYARD_SECRET_KEY_FILE=${shellWord(keyFile)}` : "this TOOLYARD_SECRET_KEY";
  const address = redis.prefix === "toolyard" ? "--redis" : `--redis and --redis-prefix ${redis.prefix}`;
  complain(
    [
      "",
      "Tokens, sign-ins and nodes go on working. Next:",
      `  1. Start "toolyard serve" with the same ${address}, the same mcp.json and config.yaml, and ${key}`,
      '  2. For stdio servers, start "toolyard worker" there too, with the TOOLYARD_WORKER_KEY that "toolyard worker key" prints for that key',
      "  3. Give other commands the gateway's TOOLYARD_URL and TOOLYARD_TOKEN",
    ].join("\n"),
  );
  noteMigration(options.dataDir, host);
}
