import { median } from "./figures.mjs";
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

function during(seconds) {
  const end = performance.now() + seconds * 1000;
  return () => performance.now() < end;
}
