import { readdirSync, readFileSync } from "node:fs";
import { median } from "../bench/figures.mjs";
import { residentMebibytes } from "../bench/usage.mjs";

/** A gauge has levelled off if it grows by no more than a tenth, or two, from the middle third to the last. */
const GROWTH = 1.1;
const SLACK = 2;

/** Reads how much a running Toolyard holds of each thing that could leak. */
export async function readGauges({ processes, redis }) {
  const pids = processes.map(({ pid }) => pid);
  return {
    "RSS MiB": residentMebibytes(pids),
    descriptors: pids.flatMap((pid) => readdirSync(`/proc/${pid}/fd`)).length,
    "child processes": pids.flatMap(
      (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "latin1").match(/\d+/g) ?? [],
    ).length,
    ...(redis && (await redis.use(readRedis))),
  };
}

async function readRedis(client) {
  const [, bytes] = /^used_memory:(\d+)/m.exec(await client.info("memory"));
  return { "Redis keys": await client.dbsize(), "Redis MiB": bytes / 2 ** 20 };
}

/** Each gauge's median in each third of the samples. The first third is for filling up. */
export function levelsOf(samples) {
  const third = samples.length / 3;
  return Object.keys(samples[0]).map((name) => {
    const thirds = [0, 1, 2].map((index) =>
      median(samples.slice(index * third, (index + 1) * third).map((sample) => sample[name])),
    );
    return { name, thirds, isLevel: thirds[2] <= Math.max(thirds[1] * GROWTH, thirds[1] + SLACK) };
  });
}
