import { type JsonObject, objectOf, withFields } from "@toolyard/base";

/**
 * A place in a trace, as one string that can be stored or queued: a W3C `traceparent` and then, if there is
 * one, a space and the `tracestate`.
 */
export type TraceContext = string;

const TRACEPARENT_LENGTH = 55;
/** W3C Trace Context lets only a later version than 00 add fields. */
const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:-|$)/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** The context in a request's HTTP headers or its `_meta`, if it has a valid one. */
export function traceContextIn({ traceparent, tracestate }: JsonObject): TraceContext | undefined {
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  const parent = `00${traceparent.slice(2, TRACEPARENT_LENGTH)}`;
  return typeof tracestate === "string" && TRACESTATE.test(tracestate) ? `${parent} ${tracestate}` : parent;
}

/** The context under the names that HTTP headers and `_meta` share. */
export function traceFieldsOf(context: TraceContext): { traceparent: string; tracestate?: string } {
  if (context.length === TRACEPARENT_LENGTH) return { traceparent: context };
  return {
    traceparent: context.slice(0, TRACEPARENT_LENGTH),
    tracestate: context.slice(TRACEPARENT_LENGTH + 1),
  };
}

export function traceIdOf(context: TraceContext | undefined): string | undefined {
  return context && idsOf(context).traceId;
}

/** The parts of a context, under the names that OpenTelemetry gives them. */
export function idsOf(context: TraceContext): { traceId: string; spanId: string; traceFlags: number } {
  const traceFlags = Number.parseInt(context.slice(53, TRACEPARENT_LENGTH), 16);
  return { traceId: context.slice(3, 35), spanId: context.slice(36, 52), traceFlags };
}

/** A request's params with this context in `_meta`, in place of the one that its client sent. */
export function withTraceContext(params: JsonObject, context: TraceContext): JsonObject {
  const { traceparent, tracestate } = traceFieldsOf(context);
  const meta: JsonObject = withFields(objectOf(params._meta), { traceparent });
  if (tracestate) meta.tracestate = tracestate;
  else if ("tracestate" in meta) delete meta.tracestate;
  return withFields(params, { _meta: meta });
}
