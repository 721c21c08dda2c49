import type { ServerConfig } from "@toolyard/config";
import type { Metrics } from "@toolyard/telemetry";

/** Counts a call as queued until `turn` settles, and records how long it waited. */
export type QueueMeter = <T>(server: ServerConfig, turn: Promise<T>) => Promise<T>;

export function createQueueMeter(metrics: Metrics): QueueMeter {
  const depth = metrics.gauge("queue_depth", "Calls that wait for their turn, or for a worker.", ["server"]);
  const wait = metrics.seconds("queue_wait_seconds", "How long the calls that were queued waited.", [
    "server",
  ]);
  return (config, turn) => {
    const labels = { server: metrics.labelOf(config) };
    const stop = wait.startTimer(labels);
    depth.inc(labels);
    return turn.finally(() => {
      depth.dec(labels);
      stop();
    });
  };
}

export type SpareMeter = (server: ServerConfig, isHit: boolean) => void;

export function createSpareMeter(metrics: Metrics): SpareMeter {
  const spares = metrics.counter("spares_total", "New connections, by whether a spare was ready.", [
    "server",
    "result",
  ]);
  return (config, isHit) => spares.inc({ server: metrics.labelOf(config), result: isHit ? "hit" : "miss" });
}
