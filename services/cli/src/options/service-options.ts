import { formatProblem, readSecret } from "@toolyard/config";
import type { GatewayOptions } from "@toolyard/gateway";
import { LOG_LEVELS, Metrics } from "@toolyard/telemetry";
import { UsageError } from "../output/exit.ts";
import { IDENTITY } from "./identity.ts";
import { ownPathsOf } from "./own-paths.ts";
import { type FileFlags, flagOrEnv, pathsOf } from "./paths.ts";
import { settingsOf } from "./settings.ts";

/** What a gateway or a worker needs from the files and the environment. */
export async function serviceOptions(
  flags: FileFlags,
  warn: (text: string) => void,
): Promise<Omit<GatewayOptions, "tokens" | "longLived" | "log" | "redis">> {
  const { env } = process;
  const paths = pathsOf(flags);
  const { settings, problems } = await settingsOf(flags);
  for (const problem of problems) warn(formatProblem(problem));
  return {
    identity: IDENTITY,
    metrics: new Metrics(),
    settings,
    serversFile: paths.servers,
    ownPaths: ownPathsOf(flags, settings),
    dataDir: paths.dataDir,
    env,
    cwd: process.cwd(),
    secretKey: readSecret(env, "TOOLYARD_SECRET_KEY"),
    nextSecretKey: readSecret(env, "TOOLYARD_SECRET_KEY_NEXT"),
    previousSecretKey: readSecret(env, "TOOLYARD_SECRET_KEY_PREVIOUS"),
    auditUrl: readSecret(env, "TOOLYARD_AUDIT_URL"),
  };
}

export function logLevelOf(flag: string | undefined, usual: string): string {
  const level = flagOrEnv(flag, "TOOLYARD_LOG_LEVEL")?.toLowerCase() ?? usual;
  if (LOG_LEVELS.includes(level)) return level;
  throw new UsageError(`The log level must be one of ${LOG_LEVELS.join(", ")}.`);
}
