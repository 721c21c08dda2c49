import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "../../support/cluster.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, millisecondsOf, oneByOne, underLoad, warmUp } from "../load.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const TARGET_MS = 1.5;
/** Long enough for every process to fall idle, and for what a gateway remembers of a worker to expire. */
const PAUSE_MS = 1100;
const LONE_CALLS = 4;

const onRedis = (fsync) => (home) => startCluster(home, [], { gateways: 1, workers: 1, fsync });
const MODES = {
  Embedded: { workload },
  "Redis and a worker": { workload, start: onRedis(false) },
  "The same, `appendfsync always`": { workload, start: onRedis(true) },
};

/** Measures the cost of sending a call through Redis to a worker. */
export function measure({ rounds, seconds, signal }) {
  requireRedis();
  return withVariants(MODES, signal, async (contenders) => {
    await warmUp(contenders);
    return report(await takeTurns(contenders, rounds, (mode) => turn(mode, seconds)), rounds, seconds);
  });
}

async function turn(mode, seconds) {
  const lone = [];
  while (lone.length < LONE_CALLS) lone.push(await sleep(PAUSE_MS).then(() => millisecondsOf(mode.call)));
  return { lone, ms: await oneByOne(mode.call, seconds), ...(await underLoad(mode, seconds)) };
}

function report(entries, rounds, seconds) {
  const rows = entries.map(({ name, results }) => {
    const times = results.map(({ ms }) => ms);
    const lone = median(results.flatMap((result) => result.lone));
    return { name, times, ms: median(times), lone, rate: median(results.map(({ rate }) => rate)) };
  });
  const added = (row, key) => row[key] - rows[0][key];
  return [
    "The same shared echo server, behind one gateway and at most one worker. " +
      `Times are of calls made one after another, and rates are with ${IN_FLIGHT} in flight. Medians of ${rounds} × ${seconds} s. ` +
      `A lone call follows ${PAUSE_MS / 1000} s of silence; the median of ${rounds * LONE_CALLS}.`,
    table(
      ["", "median ms", "its range", "added ms", "calls/s", "lone call ms", "added ms"],
      rows.map((row) => [
        row.name,
        figure(row.ms, 2),
        range(row.times, 2),
        figure(added(row, "ms"), 2),
        figure(row.rate),
        figure(row.lone, 2),
        figure(added(row, "lone"), 2),
      ]),
    ),
    verdict(
      added(rows[1], "lone") <= TARGET_MS,
      `Redis and the worker add at most ${TARGET_MS} ms to a lone call, without fsync`,
      `${figure(added(rows[1], "lone"), 2)} ms`,
    ),
  ];
}
