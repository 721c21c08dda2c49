import { ConfigError, POOL_NAME, readSecret } from "@toolyard/config";
import { DEFAULT_POOL, type WorkerKeys, workerKeyOf } from "@toolyard/dispatch";
import { createMonitor } from "@toolyard/http-server";
import type { Logger } from "@toolyard/telemetry";
import { openWorker } from "@toolyard/worker";
import { flagOrEnv } from "../options/paths.ts";
import { serviceOptions } from "../options/service-options.ts";
import { UsageError } from "../output/exit.ts";
import { print } from "../output/print.ts";
import { tuneHeapForCalls } from "./heap-settings.ts";
import { serveMetrics, serviceLogger, serviceTracer, watchSignals } from "./lifecycle.ts";
import { type RedisFlags, redisAddressOf } from "./redis-address.ts";
import { hostOf, metricsPortOf, portOf, type ServiceFlags } from "./service-flags.ts";

const MAX_CONCURRENCY = 100_000;

export interface WorkerFlags extends RedisFlags, ServiceFlags {
  concurrency?: string;
  pool?: string;
  port?: string;
}

export async function runWorker(flags: WorkerFlags): Promise<void> {
  const log = serviceLogger(flags.logLevel);
  const redis = redisAddressOf(flags);
  if (!redis) throw new UsageError("A worker needs the gateways' Redis. Give --redis or TOOLYARD_REDIS_URL.");
  const pool = flagOrEnv(flags.pool, "TOOLYARD_POOL") ?? DEFAULT_POOL;
  if (!POOL_NAME.test(pool)) throw new UsageError("A pool's name is 1 to 64 letters, digits, _ or -.");
  const concurrency = concurrencyOf(flagOrEnv(flags.concurrency, "TOOLYARD_CONCURRENCY") ?? "64");
  const port = portOf(flags.port, "TOOLYARD_WORKER_PORT");
  const metricsPort = metricsPortOf(flags);
  const workerKeys = findWorkerKeys(log);

  const { stop, hurry } = watchSignals();
  const options = await serviceOptions(flags, (text) => log.warn(text));
  const tracer = await serviceTracer("worker", log);
  const worker = await openWorker({ ...options, redis, workerKeys, pool, concurrency, log, tracer });
  tuneHeapForCalls();
  try {
    const host = hostOf(flags);
    const monitored = { metrics: options.metrics, checkReady: worker.checkReady };
    await serveMetrics(monitored, host, metricsPort);
    const probes =
      port === undefined ? "" : ` Its probes are on ${await createMonitor(monitored).listen(host, port)}`;
    print(`The worker is ready for ${concurrency} calls at once, in the pool "${pool}".${probes}`);
    await Promise.race([stop, worker.refused]);
    log.info("stopping once the running calls have ended");
  } finally {
    await worker.close(hurry);
    await tracer?.close();
  }
}

export function printWorkerKey(): void {
  const secretKey = readSecret(process.env, "TOOLYARD_SECRET_KEY");
  if (secretKey === undefined)
    throw new ConfigError(
      "Set TOOLYARD_SECRET_KEY to the gateways' key, or TOOLYARD_SECRET_KEY_FILE to its file.",
    );
  print(workerKeyOf(secretKey));
}

function findWorkerKeys(log: Logger): WorkerKeys {
  const secretKey = readSecret(process.env, "TOOLYARD_SECRET_KEY");
  const advice = 'TOOLYARD_WORKER_KEY, which "toolyard worker key" prints';
  if (secretKey !== undefined) {
    log.warn(
      `This worker has TOOLYARD_SECRET_KEY, which the servers that it runs could read. Give it only ${advice}.`,
    );
  }
  const key = readWorkerKey("");
  if (key) return [key, ...["_NEXT", "_PREVIOUS"].flatMap((suffix) => readWorkerKey(suffix) || [])];
  throw new ConfigError(`A worker needs ${advice}.`);
}

function readWorkerKey(suffix: string): string | undefined {
  const secretKey = readSecret(process.env, `TOOLYARD_SECRET_KEY${suffix}`);
  return (
    readSecret(process.env, `TOOLYARD_WORKER_KEY${suffix}`)?.trim() ?? (secretKey && workerKeyOf(secretKey))
  );
}

function concurrencyOf(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_CONCURRENCY) return Number(text);
  throw new UsageError(`The concurrency must be a number from 1 to ${MAX_CONCURRENCY}, not "${text}".`);
}
