import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import definitions from "otlp-decoder/build/src/generated/root.js";
import { listenOnLoopback } from "./loopback.mjs";

// This is an earlier release of OpenTelemetry's package, with code that protobufjs generated from the official
// .proto files. The release that Toolyard bundles has an encoder that shares nothing with it.
const { ExportTraceServiceRequest } = definitions.opentelemetry.proto.collector.trace.v1;
const KINDS = [undefined, "internal", "server", "client", "producer", "consumer"];
const STATUS_ERROR = 2;

/** A collector that takes OTLP over HTTP. It answers with each of `refusals` before it takes a batch. */
export async function startOtlpReceiver({ refusals = [] } = {}) {
  const [spans, bodies] = [[], []];
  const listening = await listenOnLoopback(
    async (request, response) => {
      const sent = await buffer(request);
      if (refusals.length > 0) return response.writeHead(refusals.shift()).end();
      const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
      const type = request.headers["content-type"];
      bodies.push(body);
      spans.push(
        ...spansIn(type === "application/json" ? JSON.parse(body) : ExportTraceServiceRequest.decode(body)),
      );
      response.writeHead(200, { "content-type": type }).end(type === "application/json" ? "{}" : "");
    },
    { path: "" },
  );
  return { ...listening, spans, bytes: () => Buffer.concat(bodies).toString("latin1") };
}

function spansIn({ resourceSpans }) {
  const hex = (id) => (typeof id === "string" ? id : Buffer.from(id ?? []).toString("hex"));
  const recordOf = (attributes) =>
    Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        name: span.name,
        kind: KINDS[span.kind],
        traceId: hex(span.traceId),
        id: hex(span.spanId),
        parentId: hex(span.parentSpanId),
        linkedIds: span.links.map(({ spanId }) => hex(spanId)),
        hasFailed: span.status?.code === STATUS_ERROR,
        attributes: recordOf(span.attributes),
        resource: recordOf(resource.attributes),
      })),
  );
}

/** A collector that accepts every batch unread. */
export function discardTraces() {
  return listenOnLoopback((request, response) => request.resume().on("end", () => response.end()), {
    path: "",
  });
}
