import { readSecret } from "@toolyard/config/basics";
import type { RedisAddress } from "@toolyard/store";
import { flagOrEnv } from "../options/paths.ts";
import { UsageError } from "../output/exit.ts";

export interface RedisFlags {
  redis?: string;
  redisPrefix?: string;
}

export function redisAddressOf(flags: RedisFlags): RedisAddress | undefined {
  // A script with an unset variable must not end up as a gateway on its own.
  if (flags.redis === "") throw new UsageError("--redis needs a URL, such as redis://127.0.0.1:6379.");
  const url = flags.redis ?? readSecret(process.env, "TOOLYARD_REDIS_URL");
  if (url === undefined) return undefined;
  return { url: url.trim(), prefix: flagOrEnv(flags.redisPrefix, "TOOLYARD_REDIS_PREFIX") ?? "toolyard" };
}
