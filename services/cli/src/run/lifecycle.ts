import { deferred } from "@toolyard/base";
import { createMonitor, type Monitored } from "@toolyard/http-server";
import { createLogger, type Logger, openTracer, type Tracer } from "@toolyard/telemetry";
import { IDENTITY } from "../options/identity.ts";
import { logLevelOf } from "../options/service-options.ts";
import { STOP_SIGNALS } from "../output/exit.ts";
import { print } from "../output/print.ts";

export function serviceLogger(flag: string | undefined): Logger {
  const log = createLogger(logLevelOf(flag, "info"), process.stderr.isTTY);
  // A fault in one request's background work must not end everyone else's calls.
  process.on("unhandledRejection", (err) => log.error({ err }, "background work failed"));
  return log;
}

export function serviceTracer(role: "gateway" | "worker" | "node", log: Logger): Promise<Tracer | undefined> {
  return openTracer({ name: `toolyard-${role}`, version: IDENTITY.version }, log);
}

/** The first signal asks a service to stop; a later one asks it not to wait for its calls. */
export function watchSignals(): { stop: Promise<void>; hurry: AbortSignal } {
  const stop = deferred();
  const hurry = new AbortController();
  let firstAt: number | undefined;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      firstAt ??= Date.now();
      stop.resolve();
      // Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
      if (Date.now() - firstAt > 250) hurry.abort();
    });
  }
  return { stop: stop.promise, hurry: hurry.signal };
}

export async function serveMetrics(
  service: Monitored,
  host: string,
  port: number | undefined,
): Promise<void> {
  service.metrics.watchProcess();
  if (port !== undefined)
    print(`Metrics are on ${await createMonitor(service).listen(host, port, "--metrics-port")}/metrics`);
}
