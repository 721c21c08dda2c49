import { randomBytes } from "node:crypto";
import * as api from "@opentelemetry/api";
import { addHrTimes, hrTimeDuration, millisToHrTime } from "@opentelemetry/core";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import type { Sampler } from "./sampler.ts";
import type { TraceContext } from "./trace-context.ts";
import type { Attributes, Span } from "./tracer.ts";

const UNSET = { code: api.SpanStatusCode.UNSET };
const FAILED = { code: api.SpanStatusCode.ERROR };
const NONE: never[] = [];

/** What all the spans of a process share. */
export interface SpanSource extends Pick<ReadableSpan, "resource" | "instrumentationScope"> {
  isSampled: Sampler;
  onEnd(span: ReadableSpan): void;
}

/**
 * A span in the form that OpenTelemetry's batcher and encoders read. The SDK's own spans check and copy every id
 * and attribute, which costs more than a gateway can spend on each call.
 */
export class RecordedSpan implements Span, ReadableSpan {
  name: string;
  status: api.SpanStatus = UNSET;
  ended = false;
  readonly kind: api.SpanKind;
  readonly parentSpanContext: api.SpanContext | undefined;
  readonly links: api.Link[];
  readonly attributes: Attributes = {};
  readonly events = NONE;
  readonly droppedAttributesCount = 0;
  readonly droppedEventsCount = 0;
  readonly droppedLinksCount = 0;
  readonly startTime = millisToHrTime(Date.now());
  endTime = this.startTime;
  /** The length is taken from the monotonic clock, since the date may be set while the span is open. */
  readonly #startedAt = performance.now();
  readonly #source: SpanSource;
  readonly #ids: api.SpanContext;

  constructor(
    source: SpanSource,
    name: string,
    kind: api.SpanKind,
    parent?: api.SpanContext,
    link?: api.SpanContext,
  ) {
    const traceId = parent?.traceId ?? randomHex(32);
    const traceFlags = source.isSampled(traceId, parent) ? api.TraceFlags.SAMPLED : api.TraceFlags.NONE;
    this.#ids = { traceId, spanId: randomHex(16), traceFlags, traceState: parent?.traceState };
    this.#source = source;
    this.name = name;
    this.kind = kind;
    this.parentSpanContext = parent;
    this.links = link ? [{ context: link }] : NONE;
  }

  get traceId(): string {
    return this.#ids.traceId;
  }

  get context(): TraceContext {
    const { traceId, spanId, traceFlags, traceState } = this.#ids;
    const traceparent = `00-${traceId}-${spanId}-0${traceFlags}`;
    const tracestate = traceState?.serialize();
    return tracestate ? `${traceparent} ${tracestate}` : traceparent;
  }

  get duration(): api.HrTime {
    return hrTimeDuration(this.startTime, this.endTime);
  }

  get resource(): ReadableSpan["resource"] {
    return this.#source.resource;
  }

  get instrumentationScope(): ReadableSpan["instrumentationScope"] {
    return this.#source.instrumentationScope;
  }

  spanContext(): api.SpanContext {
    return this.#ids;
  }

  child(name: string): Span {
    return new RecordedSpan(this.#source, name, api.SpanKind.INTERNAL, this.#ids);
  }

  describe(attributes: Attributes, name = this.name): void {
    for (const key in attributes) if (attributes[key] !== undefined) this.attributes[key] = attributes[key];
    this.name = name;
  }

  end(errorType?: string): void {
    if (this.ended) return;
    this.ended = true;
    this.endTime = addHrTimes(this.startTime, millisToHrTime(performance.now() - this.#startedAt));
    if (errorType) [this.attributes["error.type"], this.status] = [errorType, FAILED];
    this.#source.onEnd(this);
  }
}

let unusedHex = "";

/** Asking for random bytes is slow, so they are fetched for hundreds of ids at a time. */
function randomHex(length: number): string {
  if (unusedHex.length < length) unusedHex = randomBytes(4096).toString("hex");
  const hex = unusedHex.slice(0, length);
  unusedHex = unusedHex.slice(length);
  return hex;
}
