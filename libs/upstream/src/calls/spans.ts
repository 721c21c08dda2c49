import { type JsonObject, withFields } from "@toolyard/base";
import {
  describeRequest,
  endWith,
  endWithError,
  endWithResult,
  type TraceContext,
  type Tracer,
  traceFieldsOf,
  withTraceContext,
} from "@toolyard/telemetry";
import { kindOf } from "../kinds/kind-of.ts";
import type { Call } from "./call.ts";

/** Records a traced call's wait for one of its server's slots, or for a worker. */
export function traceWait<T>(
  tracer: Tracer | undefined,
  { parentSpan }: Call,
  awaited: "slot" | "worker",
  wait: Promise<T>,
): Promise<T> {
  return parentSpan ? endWith(tracer?.start(`wait for ${awaited}`, "internal", parentSpan), wait) : wait;
}

/** Sends a traced call within a span. A process that exports nothing still passes the trace on to the server. */
export async function sendInSpan(
  tracer: Tracer | undefined,
  parent: TraceContext,
  call: Call,
  send: (call: Call) => Promise<JsonObject>,
): Promise<JsonObject> {
  const { server, method, params } = call;
  const span = tracer?.start(method, "client", parent);
  const context = span?.context ?? parent;
  const headers = Object.assign(traceFieldsOf(context), call.headers);
  const sending = send(withFields(call, { params: withTraceContext(params, context), headers }));
  if (!span) return sending;
  describeRequest(span, method, params.name, {
    "toolyard.server": server.name,
    "network.transport": kindOf(server).startsProcess ? "pipe" : "tcp",
  });
  try {
    const result = await sending;
    // A node asks for approval with an error result, which is no failure. The node's own span tells them apart.
    if (server.node) span.end();
    else endWithResult(span, result);
    return result;
  } catch (error) {
    endWithError(span, error);
    throw error;
  }
}
