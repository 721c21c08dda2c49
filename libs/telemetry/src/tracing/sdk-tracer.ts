import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import * as api from "@opentelemetry/api";
import { getNumberFromEnv, setGlobalErrorHandler, TraceState } from "@opentelemetry/core";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { messageOf, settlesWithin } from "@toolyard/base";
import type { Logger } from "../logger.ts";
import type { ExportSettings } from "./export-settings.ts";
import { OtlpExporter } from "./otlp-exporter.ts";
import { RecordedSpan, type SpanSource } from "./recorded-span.ts";
import { readSampler } from "./sampler.ts";
import { idsOf, type TraceContext, traceFieldsOf } from "./trace-context.ts";
import type { SpanKind, Tracer } from "./tracer.ts";

/** How long a process that is stopping waits for the collector to take its last spans. */
const FLUSH_MS = 2000;
/** In a batch of the usual 512, spans wait long enough to reach the old generation, which costs CPU and memory. */
const BATCH_SIZE = 256;
const WARNING_INTERVAL_MS = 60_000;
const KINDS: Record<SpanKind, api.SpanKind> = {
  server: api.SpanKind.SERVER,
  client: api.SpanKind.CLIENT,
  consumer: api.SpanKind.CONSUMER,
  internal: api.SpanKind.INTERNAL,
};

/** The SDK reads the variables for the resource and the batches by itself. */
export function createSdkTracer(
  settings: ExportSettings,
  { name, version }: { name: string; version: string },
  log: Logger,
): Tracer {
  reportProblems(settings.url.origin, log);
  const own = {
    "service.name": name,
    "service.version": version,
    "service.instance.id": randomUUID(),
    "host.name": hostname(),
  };
  const maxExportBatchSize = getNumberFromEnv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") ?? BATCH_SIZE;
  const exporter = new OtlpExporter(settings, `${name}/${version}`);
  const batches = new BatchSpanProcessor(exporter, { maxExportBatchSize });
  const source: SpanSource = {
    resource: defaultResource()
      .merge(resourceFromAttributes(own))
      .merge(detectResources({ detectors: [envDetector] })),
    instrumentationScope: { name: "toolyard", version },
    isSampled: readSampler(process.env, (message) => log.warn(message)),
    onEnd: (span) => batches.onEnd(span),
  };
  return {
    start: (spanName, kind, parent, link) =>
      new RecordedSpan(source, spanName, KINDS[kind], spanContextOf(parent), spanContextOf(link)),
    async close() {
      const isFlushed = batches
        .shutdown()
        .then(() => true)
        .catch(() => false);
      if (!(await settlesWithin(isFlushed, FLUSH_MS)) || !(await isFlushed))
        log.warn(`The last spans were not sent to ${settings.url.origin}.`);
    },
  };
}

/** A context that is a string may have come from another process, so it is marked as remote. */
function spanContextOf(context: TraceContext | undefined): api.SpanContext | undefined {
  if (!context) return undefined;
  const { traceId, spanId, traceFlags } = idsOf(context);
  const { tracestate } = traceFieldsOf(context);
  const traceState = tracestate ? new TraceState(tracestate) : undefined;
  return { traceId, spanId, traceFlags, traceState, isRemote: true };
}

/** A collector that is down fails every batch, so each kind of problem is logged at most once a minute. */
function reportProblems(collector: string, log: Logger): void {
  function throttled(): (message: string) => void {
    let quietUntil = 0;
    return (message) => {
      if (performance.now() < quietUntil) return;
      quietUntil = performance.now() + WARNING_INTERVAL_MS;
      log.warn(message);
    };
  }
  const [warnOfExport, warnOfSdk] = [throttled(), throttled()];
  setGlobalErrorHandler((error) => warnOfExport(`Spans were not sent to ${collector}: ${messageOf(error)}.`));
  const warn = (message: string): void => warnOfSdk(`OpenTelemetry: ${message}`);
  const ignore = (): void => {};
  const logger = { error: warn, warn, info: ignore, debug: ignore, verbose: ignore };
  api.diag.setLogger(logger, api.DiagLogLevel.WARN);
}
