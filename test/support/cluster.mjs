import { createHash } from "node:crypto";
import { apiClient } from "./api-client.mjs";
import { startBalancer } from "./balancer.mjs";
import { startGateway, TOKENS } from "./embedded.mjs";
import { readyOrKilled } from "./processes.mjs";
import { startRedis } from "./redis.mjs";

export const SECRET_KEY = "a-secret-key-that-is-only-for-the-tests";
export const workerKeyOf = (secretKey) =>
  createHash("sha256").update(`toolyard-worker-key:${secretKey}`).digest("hex");
export const WORKER_KEY = workerKeyOf(SECRET_KEY);

/** Starts `toolyard worker` with no more than a worker should have, and resolves once it is ready. */
export async function startWorker(home, args = [], env = {}) {
  const running = home.start(["worker", ...args], {
    env: { TOOLYARD_REDIS_URL: home.redis.workerUrl, TOOLYARD_WORKER_KEY: WORKER_KEY, ...env },
  });
  await readyOrKilled(running, /The worker is ready.*\n/);
  return running;
}

/** Toolyard as gateways and workers on a Redis, behind a round-robin balancer. */
export async function startCluster(
  home,
  args = [],
  { gateways = 2, workers = 2, workerArgs, fsync, secretKey = SECRET_KEY } = {},
) {
  home.redis ??= await startRedis({ fsync });
  const balancer = await startBalancer(() => cluster.gateways.map(({ url }) => url));
  const client = apiClient(balancer.url);
  const cluster = {
    ...client,
    home,
    redis: home.redis,
    /** The gateways that the balancer sends requests to. */
    gateways: [],
    workers: [],
    /** Every Toolyard process that has been started. */
    processes: [],
    async addGateway(keys = {}) {
      const env = { ...TOKENS, TOOLYARD_SECRET_KEY: secretKey, TOOLYARD_REDIS_URL: home.redis.url, ...keys };
      const gateway = await startGateway(home, args, env);
      return add(cluster.gateways, Object.assign(gateway, apiClient(gateway.url)));
    },
    addWorker: async (args = workerArgs, env = {}) =>
      add(cluster.workers, await startWorker(home, args, env)),
    /** Takes a process out of service and sends it the signal. */
    remove(running, signal) {
      for (const list of [cluster.gateways, cluster.workers]) {
        if (list.includes(running)) list.splice(list.indexOf(running), 1);
      }
      return running.stop(signal);
    },
    settled: () => Promise.all(cluster.gateways.map((gateway) => gateway.settled())),
    log: () => cluster.processes.map(({ stderr }) => stderr).join(""),
    async stop(signal) {
      await Promise.all(cluster.processes.map((running) => running.stop(signal)));
      await balancer.close();
    },
  };
  function add(list, running) {
    list.push(running);
    cluster.processes.push(running);
    return running;
  }

  try {
    await Promise.all(Array.from({ length: workers }, () => cluster.addWorker()));
    await Promise.all(Array.from({ length: gateways }, () => cluster.addGateway()));
  } catch (error) {
    await cluster.stop("SIGKILL");
    throw error;
  }
  return cluster;
}
