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
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { messageOf, settlesWithin } from "@toolyard/base";
import type { Logger } from "../logger.ts";
import type { ExportSettings } from "./export-settings.ts";
import { EMPTY_CONTEXT } from "./linked-context.ts";
import { OtlpExporter } from "./otlp-exporter.ts";
import { idsOf, type TraceContext, traceFieldsOf } from "./trace-context.ts";
import type { Attributes, Span, SpanKind, Tracer } from "./tracer.ts";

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

/** The SDK reads the variables for the resource, the sampler, the limits and the batches by itself. */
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
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes(own))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(exporter, { maxExportBatchSize })],
  });
  const tracer = provider.getTracer("toolyard", version);
  return {
    start(spanName, kind, parent, link) {
      const linked = spanContextOf(link);
      const options = { kind: KINDS[kind], links: linked && [{ context: linked }] };
      return new SdkSpan(tracer, spanName, options, spanContextOf(parent));
    },
    async close() {
      const isFlushed = provider
        .shutdown()
        .then(() => true)
        .catch(() => false);
      if (!(await settlesWithin(isFlushed, FLUSH_MS)) || !(await isFlushed))
        log.warn(`The last spans were not sent to ${settings.url.origin}.`);
    },
  };
}

class SdkSpan implements Span {
  readonly #tracer: api.Tracer;
  readonly #span: api.Span;

  constructor(tracer: api.Tracer, name: string, options: api.SpanOptions, parent?: api.SpanContext) {
    const context = parent ? api.trace.setSpanContext(EMPTY_CONTEXT, parent) : EMPTY_CONTEXT;
    this.#tracer = tracer;
    this.#span = tracer.startSpan(name, options, context);
  }

  get traceId(): string {
    return this.#span.spanContext().traceId;
  }

  get context(): TraceContext {
    const { traceId, spanId, traceFlags, traceState } = this.#span.spanContext();
    const traceparent = `00-${traceId}-${spanId}-0${traceFlags}`;
    const tracestate = traceState?.serialize();
    return tracestate ? `${traceparent} ${tracestate}` : traceparent;
  }

  child(name: string): Span {
    return new SdkSpan(this.#tracer, name, {}, this.#span.spanContext());
  }

  describe(attributes: Attributes, name?: string): void {
    this.#span.setAttributes(attributes);
    if (name) this.#span.updateName(name);
  }

  end(errorType?: string): void {
    if (errorType)
      this.#span.setAttribute("error.type", errorType).setStatus({ code: api.SpanStatusCode.ERROR });
    this.#span.end();
  }
}

/** A context that is a string may have come from another process, so samplers treat it as remote. */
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
