import type { ServerConfig } from "@toolyard/config";
import type { Counter, Histogram, Metrics } from "@toolyard/telemetry";

/** The metrics of calls that have ended. */
export class CallMetrics {
  readonly #metrics: Metrics;
  readonly #calls: Counter<"server" | "method" | "outcome">;
  readonly #durations: Histogram<"server">;

  constructor(metrics: Metrics) {
    this.#metrics = metrics;
    this.#calls = metrics.counter("calls_total", "Calls that have ended, refused ones and jobs too.", [
      "server",
      "method",
      "outcome",
    ]);
    this.#durations = metrics.seconds(
      "call_duration_seconds",
      "From a call's dispatch to its end, jobs aside.",
      ["server"],
    );
  }

  count(server: ServerConfig | undefined, method: string, outcome: string): void {
    this.#calls.inc({ server: server ? this.#metrics.labelOf(server) : "", method, outcome });
  }

  time(server: ServerConfig, ms: number): void {
    this.#durations.observe({ server: this.#metrics.labelOf(server) }, ms / 1000);
  }
}
