import type { ServerConfig } from "@toolyard/config";
import type { Metrics } from "@toolyard/telemetry";

export type CallMetrics = ReturnType<typeof createCallMetrics>;

/** The metrics of calls that have ended. */
export function createCallMetrics(metrics: Metrics) {
  const calls = metrics.counter("calls_total", "Calls that have ended, refused ones and jobs too.", [
    "server",
    "method",
    "outcome",
  ]);
  const durations = metrics.seconds(
    "call_duration_seconds",
    "From a call's dispatch to its end, jobs aside.",
    ["server"],
  );
  return {
    count: (server: ServerConfig | undefined, method: string, outcome: string): void =>
      calls.inc({ server: server ? metrics.labelOf(server) : "", method, outcome }),
    time: (server: ServerConfig, ms: number): void =>
      durations.observe({ server: metrics.labelOf(server) }, ms / 1000),
  };
}
