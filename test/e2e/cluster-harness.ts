import { execFileSync } from "node:child_process";
import { test } from "vitest";
import { HAS_REDIS, toolyard } from "./harness.ts";

export const redisTest = test.runIf(HAS_REDIS);

/** Gateways and workers on a Redis. `shape` says how many of each. */
export function cluster(options = {}, shape = {}) {
  return toolyard({ ...options, mode: "redis", cluster: shape });
}

/** The worker whose child this process is. */
export function workerOf(cluster, pid) {
  const parent = Number(execFileSync("ps", ["-o", "ppid=", "-p", String(pid)], { encoding: "utf8" }));
  // A sandbox puts shells between a server and its worker.
  return (
    cluster.processes.find((running) => running.pid === parent) ??
    (parent > 1 ? workerOf(cluster, parent) : undefined)
  );
}

export const readiness = async ({ url }) => (await fetch(`${url}/readyz`)).status;
