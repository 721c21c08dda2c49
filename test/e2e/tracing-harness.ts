import { randomBytes } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { startOtlpReceiver } from "../support/otlp-receiver.mjs";

/** A collector for the length of the test, and the variables that send it each span at once. */
export async function collector(options = {}) {
  const receiver = await startOtlpReceiver(options);
  onTestFinished(receiver.close);
  const linesUnder = (parentId, indent) =>
    receiver.spans
      .filter((span) => span.parentId === parentId)
      .map((span) => [
        `${indent}${span.resource["service.name"]} ${span.kind}: ${span.name}${span.hasFailed ? ` (${span.attributes["error.type"]})` : ""}`,
        ...linesUnder(span.id, `${indent}  `),
      ])
      .sort()
      .flat();
  const spansOf = ({ traceId }) => receiver.spans.filter((span) => span.traceId === traceId);
  return {
    ...receiver,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "20" },
    spansOf,
    /** Waits until these are the spans under the client's, with siblings sorted, and the trace has no others. */
    async expectTrace(trace, lines) {
      await expect.poll(() => linesUnder(trace.spanId, "")).toEqual(lines);
      expect(spansOf(trace)).toHaveLength(lines.length);
    },
  };
}

/** A span of a client's. */
export function clientTrace(flags = "01") {
  const [traceId, spanId] = [16, 8].map((length) => randomBytes(length).toString("hex"));
  return { traceId, spanId, traceparent: `00-${traceId}-${spanId}-${flags}` };
}
