import {
  formatProblem,
  readSecret,
  readSettings,
  type Settings,
  shellWord,
  watchFile,
} from "@toolyard/config";
import { type Gateway, openGateway, type ServerStatus } from "@toolyard/gateway";
import { checkProxySettings } from "@toolyard/http-client";
import { isLoopback } from "@toolyard/http-server";
import { hasUnmigratedStore, staleStoreWarning } from "../client/migration-marker.ts";
import { writeGatewayFile } from "../client/running-gateway.ts";
import { baseUrlOf } from "../options/gateway-url.ts";
import { flagOrEnv, pathsOf } from "../options/paths.ts";
import { serviceOptions } from "../options/service-options.ts";
import { print } from "../output/print.ts";
import { serversTable } from "../output/servers-table.ts";
import { tuneHeapForCalls } from "./heap-settings.ts";
import { serveMetrics, serviceLogger, serviceTracer, watchSignals } from "./lifecycle.ts";
import { type RedisFlags, redisAddressOf } from "./redis-address.ts";
import { hostOf, metricsPortOf, portOf, type ServiceFlags } from "./service-flags.ts";

const SHORT_KEY_LENGTH = 32;

export interface ServeFlags extends RedisFlags, ServiceFlags {
  port?: string;
  publicUrl?: string;
  allowedHost?: string[];
  token?: string;
  clientToken?: string;
  advertiseUrl?: string;
}

export async function serve(flags: ServeFlags): Promise<void> {
  checkProxySettings(process.env);
  const log = serviceLogger(flags.logLevel);
  const { stop, hurry } = watchSignals();
  const options = await serviceOptions(flags, (text) => log.warn(text));
  const address = addressOf(flags, options.settings.serve);
  const redis = redisAddressOf(flags);
  if (redis && options.secretKey && options.secretKey.length < SHORT_KEY_LENGTH) {
    log.warn(
      `TOOLYARD_SECRET_KEY has under ${SHORT_KEY_LENGTH} characters, so it may be guessed from a worker's key.`,
    );
  }
  const { dataDir } = options;
  const stale = redis ? undefined : staleStoreWarning(dataDir);
  if (stale) log.warn(`${stale} To serve from the Redis, give --redis.`);
  const metricsPort = metricsPortOf(flags);
  const advertised = flagOrEnv(flags.advertiseUrl, "TOOLYARD_ADVERTISE_URL");
  const tracer = await serviceTracer("gateway", log);
  const opening = openGateway({
    ...options,
    redis,
    settings: { ...options.settings, serve: address },
    tokens: {
      admin: flags.token ?? readSecret(process.env, "TOOLYARD_TOKEN"),
      client: flags.clientToken ?? readSecret(process.env, "TOOLYARD_CLIENT_TOKEN"),
    },
    longLived: true,
    advertiseUrl: advertised && baseUrlOf(advertised, "The advertised URL"),
    log,
    tracer,
  });
  const settingsFile = pathsOf(flags).settings;
  async function reload(): Promise<void> {
    // A missing or empty file is being replaced, and must not be read as a file with no profiles.
    const { settings, problems } = await readSettings(settingsFile, process.env, {
      required: true,
      isReload: true,
    });
    for (const problem of problems) log.warn(formatProblem(problem));
    await (await opening).applySettings({ ...settings, serve: addressOf(flags, settings.serve) });
  }
  watchFile(settingsFile, () =>
    reload().catch((error) => log.error(`${error.message} The last good settings stay in use.`)),
  );
  const gateway = await opening;
  tuneHeapForCalls();
  let removeGatewayFile = (): void => {};
  try {
    const local = await gateway.listen();
    const port = Number(new URL(local).port || 80);
    const { publicUrl } = address;
    removeGatewayFile = writeGatewayFile(dataDir, { port, publicUrl, usesRedis: Boolean(redis) });
    if (redis && hasUnmigratedStore(dataDir)) {
      log.info(
        `The people, tokens and sign-ins in ${dataDir} are not used with Redis. "toolyard migrate" copies them into an unused one.`,
      );
    }
    const monitored = { metrics: options.metrics, checkReady: gateway.checkReady };
    await serveMetrics(monitored, address.host, metricsPort);
    print(`Toolyard is listening on ${local}/mcp`);
    const isExposed = !isLoopback(address.host);
    if (isExposed && !publicUrl && address.allowedHosts.length === 0) {
      log.warn(
        "Only requests to localhost are accepted. Name this machine with --public-url or --allowed-host.",
      );
    }
    const servers = await Promise.race([gateway.started(), stop]);
    if (servers) print(startUpBanner(gateway, servers, publicUrl ?? local, options.serversFile));
    await Promise.race([stop, gateway.wrongKey]);
    log.info("stopping once the running calls have ended");
  } finally {
    await gateway.close(hurry);
    removeGatewayFile();
    await tracer?.close();
  }
}

/** Where the gateway listens and is reached: by its flags, else the environment, else the settings. */
function addressOf(flags: ServeFlags, file: Settings["serve"]): Settings["serve"] {
  const publicUrl = flagOrEnv(flags.publicUrl, "TOOLYARD_PUBLIC_URL") ?? file.publicUrl;
  const allowed = flagOrEnv(flags.allowedHost?.join(","), "TOOLYARD_ALLOWED_HOSTS");
  return {
    host: hostOf(flags, file.host),
    port: portOf(flags.port, "TOOLYARD_PORT") ?? file.port,
    publicUrl: publicUrl === undefined ? undefined : baseUrlOf(publicUrl, "The public URL"),
    allowedHosts: allowed?.split(/[\s,]+/).filter(Boolean) ?? file.allowedHosts,
  };
}

function startUpBanner(gateway: Gateway, servers: ServerStatus[], url: string, file: string): string {
  const { tokens, servesDefault } = gateway;
  const token = tokens.client.supplied ? "<your client token>" : tokens.client.value;
  const toolyard = { type: "http", url: `${url}/mcp`, headers: { Authorization: `Bearer ${token}` } };
  return [
    "",
    servesDefault ? `There is no ${file} yet, so this is the bundled default:` : `Servers, from ${file}:`,
    servers.length > 0 ? serversTable(servers, "  ") : '  None yet. Add one with "toolyard mcp add".',
    "",
    `To add it to an AI client, run: toolyard connect CLIENT --url ${shellWord(url)}`,
    "Or paste this into the client's MCP config. Its token can call tools and nothing else:",
    JSON.stringify({ mcpServers: { toolyard } }, null, 2),
    "",
    `The console is at ${url}/`,
    ...(tokens.admin.supplied ? [] : ["", `Admin token (keep it out of AI clients): ${tokens.admin.value}`]),
  ].join("\n");
}
