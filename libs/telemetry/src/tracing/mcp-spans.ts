import { type JsonObject, objectOf, RpcError, truncate } from "@toolyard/base";
import { type TraceContext, traceContextIn } from "./trace-context.ts";
import { type Attributes, errorTypeOf, type Span, type Tracer } from "./tracer.ts";

// These follow OpenTelemetry's semantic conventions for MCP. `mcp.session.id` and `mcp.resource.uri` are left
// out, because a session's id is a credential and a URI may hold one.

const MAX_NAME_LENGTH = 200;

/** Starts the span of a request that has arrived. Its `_meta` names the parent, or else its HTTP headers do. */
export function startServerSpan(
  tracer: Tracer,
  params: JsonObject,
  ofHeaders: TraceContext | undefined,
): Span {
  const ofMeta = traceContextIn(objectOf(params._meta));
  const link = ofMeta && ofMeta !== ofHeaders ? ofHeaders : undefined;
  return tracer.start("request", "server", ofMeta ?? ofHeaders, link);
}

/** Names a span for its request, and adds to `attributes`. Give a `name` only if a catalog lists it. */
export function describeRequest(span: Span, method: string, name: unknown, attributes: Attributes): void {
  const isTool = method === "tools/call";
  const isNamed = typeof name === "string" && (isTool || method === "prompts/get");
  const target = isNamed ? truncate(name, MAX_NAME_LENGTH) : undefined;
  attributes["mcp.method.name"] = method;
  if (isTool) attributes["gen_ai.operation.name"] = "execute_tool";
  if (target) attributes[isTool ? "gen_ai.tool.name" : "gen_ai.prompt.name"] = target;
  span.describe(attributes, target ? `${method} ${target}` : method);
}

export function endWithResult(span: Span, result: JsonObject): void {
  span.end(result.isError ? "tool_error" : undefined);
}

export function endWithError(span: Span, error: unknown): void {
  const type = errorTypeOf(error);
  if (error instanceof RpcError) span.describe({ "rpc.response.status_code": type });
  span.end(type);
}
