import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { BUNDLING } from "../../../scripts/bundling.mjs";
import { ADMIN_TOKEN, textOf } from "../../support/api-client.mjs";
import { startBalancer } from "../../support/balancer.mjs";
import { startCluster } from "../../support/cluster.mjs";
import { createHome, ROOT } from "../../support/home.mjs";
import { start, until } from "../../support/processes.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { figure, median, percentile, table, verdict } from "../figures.mjs";
import { cpuMicroseconds, residentMebibytes } from "../usage.mjs";

const NODES = 200;
const IDLE_SECONDS = 20;
const CALLS = 1000;
const BACK_MS = 5000;

/** Two gateways on a Redis, with every node connected to the first until that is killed. */
export async function measure({ signal }) {
  requireRedis();
  const home = createHome({ servers: {} });
  const stops = [home.remove];
  try {
    const cluster = await startCluster(home, [], { workers: 0 });
    stops.push(() => cluster.stop("SIGKILL"));
    const [holder, other] = cluster.gateways;
    const balancer = await startBalancer(() => [cluster.gateways[0].url]);
    stops.push(balancer.close);
    const memory = () => cluster.gateways.map(({ pid }) => residentMebibytes([pid]));
    const before = memory();

    const add = async (id) => (await holder.api("POST", "/nodes", { id })).body;
    const nodes = [];
    while (nodes.length < NODES) nodes.push(await add(`box${nodes.length}`));
    writeFileSync(join(home.dir, "note.txt"), "hello");
    const nodeOptions = {
      url: balancer.url,
      dir: home.dir,
      nodes: nodes.map(({ id, token }) => ({ id, token })),
      flooder: { ...(await add("flooder")), url: holder.url },
    };
    const nodesProcess = start(process.execPath, [await bundleNodes()], {
      env: { NODES_CONFIG: JSON.stringify(nodeOptions) },
    });
    stops.push(() => nodesProcess.stop("SIGKILL"));
    await nodesProcess.printed(/dialling/);

    const read = (gateway, { id }) => gateway.call(`${id}__read_file`, { path: "note.txt" }, { signal });
    /** Waits until each node has answered a call. */
    const allAnswer = (gateway) =>
      elapsed(async () => {
        for (const node of nodes) await until(async () => (await read(gateway, node)).content, node.id);
      });
    const connecting = await allAnswer(holder);
    await allAnswer(other);

    const spent = cpuMicroseconds([holder.pid]);
    await sleep(IDLE_SECONDS * 1000, undefined, { signal });
    const idle = (cpuMicroseconds([holder.pid]) - spent) / (IDLE_SECONDS * 1e4);
    const connected = memory();

    const calls = (gateway) =>
      times(async (turn) => textOf(await read(gateway, nodes[turn % NODES])).includes("hello"));
    const [near, far] = [await calls(holder), await calls(other)];

    const ask = (path) =>
      new Promise((resolve, reject) =>
        get(
          `${other.url}/node/flooder${path}`,
          { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } },
          resolve,
        ).on("error", reject),
      );
    const small = () => times(async () => (await text(await ask("/small"))) === "small");
    await small();
    const quiet = await small();
    const flowing = memory();
    const stalled = await ask("/flood");
    await sleep(3000, undefined, { signal });
    const stalledMemory = memory();
    const beside = await small();
    let bytes = 0;
    const reading = await elapsed(async () => {
      for await (const chunk of stalled) bytes += chunk.length;
    });
    if (bytes !== 100e6) throw new Error(`The stream had ${bytes} bytes.`);

    await cluster.remove(holder, "SIGKILL");
    const back = await allAnswer(other);

    const spread = (values) => `${figure(median(values), 1)} ms, p95 ${figure(percentile(values, 0.95), 1)}`;
    const growth = (from, to) => to.map((size, index) => `${figure(size - from[index])} MiB`).join(" and ");
    return [
      `${NODES} real reverse nodes, in one process, on the first of two gateways. Times of calls are medians of ${figure(CALLS)}, made one after another. One run.`,
      table(
        ["", "measured"],
        [
          ["From all dialling at once to all having answered", `${figure(connecting / 1000, 1)} s`],
          ["The gateways' growth, with all added and connected", growth(before, connected)],
          ["The first gateway's CPU while they idle", `${figure(idle, 1)}%`],
          ["`read_file`, at the node's gateway", spread(near)],
          ["`read_file`, at the other", spread(far)],
          ["A small request through both", spread(quiet)],
          ["The same, beside 100 MB to a stalled reader", spread(beside)],
          ["The gateways' growth in that stall", growth(flowing, stalledMemory)],
          ["That stream, once it is read", `${figure(100 / (reading / 1000))} MB/s`],
        ],
      ),
      verdict(
        back <= BACK_MS,
        `nodes are back within ${BACK_MS / 1000} s of their gateway being killed`,
        `all ${NODES} had answered after ${figure(back / 1000, 1)} s`,
      ),
    ];
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/** The bundle goes under node_modules, where it finds the packages that cannot be bundled. */
async function bundleNodes() {
  const outfile = join(ROOT, "node_modules/.cache/toolyard/nodes.mjs");
  await build({ ...BUNDLING, entryPoints: [join(ROOT, "test/bench/programs/nodes.mjs")], outfile });
  return outfile;
}

async function elapsed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function times(isRight) {
  const taken = [];
  while (taken.length < CALLS) {
    taken.push(
      await elapsed(async () => {
        if (!(await isRight(taken.length))) throw new Error("A reply was wrong.");
      }),
    );
  }
  return taken;
}
