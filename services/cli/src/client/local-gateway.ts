import { deferred } from "@toolyard/base";
import { type Gateway, type GatewayOptions, openGateway } from "@toolyard/gateway";
import { createLogger } from "@toolyard/telemetry";
import { baseUrlOf } from "../options/gateway-url.ts";
import { type FileFlags, flagOrEnv } from "../options/paths.ts";
import { logLevelOf, serviceOptions } from "../options/service-options.ts";
import { Interrupted, STOP_SIGNALS } from "../output/exit.ts";
import { warn } from "../output/print.ts";
import { ApiError, type Connection } from "./api-client.ts";
import { warnOfLocalChange } from "./local-change.ts";
import { staleStoreWarning } from "./migration-marker.ts";
import { runningGateway } from "./running-gateway.ts";

const USES_REDIS_WARNING =
  "The gateway that runs here keeps its people, tokens and nodes in Redis, which this command does not use.";

/** These routes keep what they are given for a gateway to use later. */
const TEAM_ROUTES = /^\/api\/v1\/(users|tokens|profiles|nodes)\b/;

/** Opens the gateway in this process, with no port. `isUnused` says that no gateway seems to run on its store. */
export async function openLocalGateway(
  flags: FileFlags,
  { longLived, log }: Pick<GatewayOptions, "longLived" | "log">,
): Promise<{ gateway: Gateway; isUnused: boolean }> {
  const options = await serviceOptions(flags, warn);
  const running = runningGateway(options.dataDir);
  const stale = running?.usesRedis ? USES_REDIS_WARNING : staleStoreWarning(options.dataDir);
  if (stale) warn(`${stale} To reach a gateway, set TOOLYARD_URL and TOOLYARD_TOKEN.`);
  // This gateway opens no port, but `node add` and `user invite` print the running gateway's address.
  const { serve } = options.settings;
  const publicUrl = localPublicUrlOf(options);
  const settings = { ...options.settings, serve: { ...serve, publicUrl, port: running?.port ?? serve.port } };
  const gateway = await openGateway({ ...options, settings, tokens: {}, longLived, log });
  return { gateway, isUnused: !running && !stale && gateway.servesDefault };
}

export function localPublicUrlOf({
  settings,
  dataDir,
}: Pick<GatewayOptions, "settings" | "dataDir">): string | undefined {
  const given = flagOrEnv(undefined, "TOOLYARD_PUBLIC_URL") ?? settings.serve.publicUrl;
  return given ? baseUrlOf(given, "The public URL") : runningGateway(dataDir)?.publicUrl;
}

/** Opens the gateway in this process for the length of one command. */
export async function withLocalGateway<T>(
  flags: FileFlags,
  command: (connection: Connection) => Promise<T>,
): Promise<T> {
  // The log is silent because problems come back in the replies, as they do from a running gateway.
  const log = createLogger(logLevelOf(undefined, "silent"), true);
  const { gateway, isUnused } = await openLocalGateway(flags, { longLived: false, log });
  let mustWarn = isUnused;
  const connection: Connection = {
    base: "http://localhost",
    headers: { host: "localhost", authorization: `Bearer ${gateway.tokens.admin.value}` },
    async send(to, init) {
      const response = await gateway.fetch(new Request(to, init));
      if (mustWarn && response.ok && init.method !== "GET" && TEAM_ROUTES.test(new URL(to).pathname)) {
        mustWarn = false;
        warnOfLocalChange("no gateway runs, and no server is set up");
      }
      return response;
    },
  };
  try {
    return await unlessInterrupted(command(connection));
  } catch (error) {
    if (error instanceof ApiError && error.code === "internal") {
      error.message += " TOOLYARD_LOG_LEVEL=error shows it.";
    }
    throw error;
  } finally {
    await gateway.close(AbortSignal.abort());
  }
}

/** Only the first signal is caught. After a second, the watchdog ends the children. */
async function unlessInterrupted<T>(work: Promise<T>): Promise<T> {
  const { promise: interrupted, reject } = deferred<never>();
  const interrupt = (signal: NodeJS.Signals): void => reject(new Interrupted(signal));
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    return await Promise.race([work, interrupted]);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
