export { createLogger, LOG_LEVELS, type Logger, showQuestion } from "./logger.ts";
export { type Counter, type Histogram, Metrics } from "./metrics.ts";
export { levelOf } from "./outcome-level.ts";
export { escapeInvisible, printable } from "./printable.ts";
export { REQUEST_ID, requestIdIn } from "./request-id.ts";
export { describeRequest, endWithError, endWithResult, startServerSpan } from "./tracing/mcp-spans.ts";
export { openTracer } from "./tracing/open-tracer.ts";
export {
  type TraceContext,
  traceContextIn,
  traceFieldsOf,
  traceIdOf,
  withTraceContext,
} from "./tracing/trace-context.ts";
export { endWith, type Span, type Tracer } from "./tracing/tracer.ts";
