import type { Counter, Histogram, Metrics } from "@toolyard/telemetry";
import type { Parts } from "./parts.ts";
import type { Server } from "./servers/server.ts";

/** What the pipeline counts. */
export interface Meters {
  labelOf: Metrics["labelOf"];
  calls: Counter<"server" | "method" | "outcome">;
  durations: Histogram<"server">;
}

export function createMeters(metrics: Metrics): Meters {
  return {
    labelOf: (server) => metrics.labelOf(server),
    calls: metrics.counter("calls_total", "Calls that have ended, refused ones and jobs too.", [
      "server",
      "method",
      "outcome",
    ]),
    durations: metrics.seconds("call_duration_seconds", "From a call's dispatch to its end, jobs aside.", [
      "server",
    ]),
  };
}

interface Observed {
  tunnels: { count: number };
  jobs: { openCount: number };
  probe(): Promise<void>;
}

/** The gauges that are read at each scrape. */
export function observeGateway(
  metrics: Metrics,
  { servers, running, inbox }: Parts,
  { tunnels, jobs, probe }: Observed,
): void {
  const isNode = ({ entry }: Server): boolean => entry.node !== undefined;
  metrics.observe("calls_running", "Calls in this gateway, waiting ones too.", [], () => running.count);
  metrics.observe("server_state", "1 for the state that a server is in.", ["server", "state"], () =>
    servers
      .all()
      .filter((server) => !isNode(server))
      .map((server) => [{ server: metrics.labelOf(server), state: server.state }, 1]),
  );
  metrics.observe("nodes", "Mounted nodes, by whether they last answered.", ["state"], () => {
    const nodes = servers.all().filter(isNode);
    const online = nodes.filter(({ state }) => state === "ready").length;
    return [
      [{ state: "online" }, online],
      [{ state: "offline" }, nodes.length - online],
    ];
  });
  metrics.observe("tunnels", "Reverse nodes that are connected to this gateway.", [], () => tunnels.count);
  metrics.observe("jobs_open", "Jobs that are queued or running, on all gateways.", [], () => jobs.openCount);
  metrics.observe("approvals_pending", "Calls that wait for a person, on all gateways.", [], () =>
    inbox.countPending(),
  );
  metrics.observe("store_up", "Whether the store answers.", [], () =>
    probe().then(
      () => 1,
      () => 0,
    ),
  );
}
