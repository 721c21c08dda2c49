import { shellWord } from "@toolyard/config/basics";
import { migrateToRedis } from "@toolyard/gateway";
import { markMigrated } from "../client/migration-marker.ts";
import type { FileFlags } from "../options/paths.ts";
import { serviceOptions } from "../options/service-options.ts";
import { UsageError } from "../output/exit.ts";
import { pluralise, print, printStderr, warn } from "../output/print.ts";
import { type RedisFlags, redisAddressOf } from "./redis-address.ts";

export async function migrate(flags: FileFlags & RedisFlags): Promise<void> {
  const redis = redisAddressOf(flags);
  if (!redis) throw new UsageError("Name the Redis to copy to, with --redis or TOOLYARD_REDIS_URL.");
  const options = await serviceOptions(flags, warn);
  const { entries, keyFile, unopened } = await migrateToRedis({ ...options, redis });

  // The URL may hold a password.
  const { host } = new URL(redis.url);
  print(
    `Copied ${pluralise(entries, "key")} and the audit log from ${options.dataDir} to the Redis at ${host}.`,
  );
  if (unopened > 0) {
    warn(
      `No key that was given opens ${unopened} of them, such as old jobs and chats. Gateways need theirs as TOOLYARD_SECRET_KEY_PREVIOUS.`,
    );
  }
  const key = keyFile ? `TOOLYARD_SECRET_KEY_FILE=${shellWord(keyFile)}` : "this TOOLYARD_SECRET_KEY";
  const address = redis.prefix === "toolyard" ? "--redis" : `--redis and --redis-prefix ${redis.prefix}`;
  printStderr(
    [
      "",
      "Tokens, sign-ins and nodes go on working. Next:",
      `  1. Start "toolyard serve" with the same ${address}, the same mcp.json and config.yaml, and ${key}`,
      '  2. For stdio servers, start "toolyard worker" there too, with the TOOLYARD_WORKER_KEY that "toolyard worker key" prints for that key',
      "  3. Give other commands the gateway's TOOLYARD_URL and TOOLYARD_TOKEN",
    ].join("\n"),
  );
  markMigrated(options.dataDir, host);
}
