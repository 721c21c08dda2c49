import { figure, median, range } from "./figures.mjs";
import { cpuMicroseconds, residentMebibytes } from "./usage.mjs";

export const IN_FLIGHT = 32;
/** A count, not a time, so that a slower contender's code is as well optimised as a faster one's. */
export const WARM_UP_CALLS = 5000;

/** Resolves with the number of calls made. One that fails ends the benchmark. */
async function load(call, inFlight, goesOn) {
  let calls = 0;
  async function lane() {
    while (goesOn(calls)) {
      await call();
      calls++;
    }
  }
  await Promise.all(Array.from({ length: inFlight }, lane));
  return calls;
}

export async function warmUp(contenders) {
  for (const { call } of contenders) await load(call, IN_FLIGHT, (calls) => calls < WARM_UP_CALLS);
}

export async function millisecondsOf(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median time of calls that are made one after another. */
export async function oneByOne(call, seconds) {
  const times = [];
  await load(async () => times.push(await millisecondsOf(call)), 1, during(seconds));
  return median(times);
}

/** The calls a second, CPU µs a call and resident MiB of a contender that is kept busy. */
export async function underLoad({ call, pids }, seconds) {
  const cpuBefore = cpuMicroseconds(pids);
  const started = performance.now();
  const calls = await load(call, IN_FLIGHT, during(seconds));
  const rate = calls / ((performance.now() - started) / 1000);
  return { rate, cpu: (cpuMicroseconds(pids) - cpuBefore) / calls, rss: residentMebibytes(pids) };
}

export const LOAD_HEADINGS = ["", "calls/s", "CPU µs a call", "its range", "RSS MiB"];

/** The medians of a contender's turns under load, and its row in a table. */
export function summariseLoad({ name, role, results }) {
  const all = (key) => results.map((result) => result[key]);
  const [rate, cpu, rss] = ["rate", "cpu", "rss"].map((key) => median(all(key)));
  return {
    name,
    role,
    rate,
    cpu,
    rss,
    cells: [name, figure(rate), figure(cpu), range(all("cpu")), figure(rss)],
  };
}

function during(seconds) {
  const end = performance.now() + seconds * 1000;
  return () => performance.now() < end;
}
