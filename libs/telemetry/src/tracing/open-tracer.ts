import type { Logger } from "../logger.ts";
import { readExportSettings } from "./export-settings.ts";
import type { Tracer } from "./tracer.ts";

const TLS_FILE = /^OTEL_EXPORTER_OTLP_(?:TRACES_)?(?:CERTIFICATE|CLIENT_CERTIFICATE|CLIENT_KEY)$/;

/**
 * The tracer that the standard `OTEL_*` variables ask for. Without an endpoint there is none, and OpenTelemetry
 * is not loaded. Its SDK reads the process's own environment, so this does too.
 */
export async function openTracer(
  service: { name: string; version: string },
  log: Logger,
): Promise<Tracer | undefined> {
  const { env } = process;
  const settings = readExportSettings(env);
  if (!settings) return undefined;
  for (const name of Object.keys(env).filter((each) => TLS_FILE.test(each) && env[each]))
    log.warn(`${name} is not used. To trust a collector's authority, name it in NODE_EXTRA_CA_CERTS.`);
  const { createSdkTracer } = await import("./sdk-tracer.ts");
  log.info(`sending traces to ${settings.url.origin}`);
  return createSdkTracer(settings, service, log);
}
