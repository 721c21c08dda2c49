import { setTimeout as sleep } from "node:timers/promises";
import { takeTurns, withContenders } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { firstCallAlone } from "../first-call.mjs";
import { referenceEcho } from "../workloads.mjs";

const APART_MS = 1000;
const TARGET_RATIO = 50;

/** Measures how long a call takes when it gets a process that no other call has used. */
export async function measure({ rounds, seconds, signal }) {
  const entries = await withContenders(
    { workload: referenceEcho, isolation: "fresh", signal },
    (contenders) => takeTurns(contenders, rounds, ({ call }) => turn(call, seconds)),
  );
  const alone = [];
  while (alone.length < rounds * seconds) {
    signal.throwIfAborted();
    alone.push(await firstCallAlone(referenceEcho));
  }
  entries.push({ name: "the server alone, started ahead, on a pipe", results: alone });
  const rows = entries.map(({ name, role, results }) => {
    const times = results.flat();
    return { name, role, times, ms: median(times) };
  });
  const perCall = Math.min(...rows.filter(({ role }) => role === "peer").map(({ ms }) => ms));
  // Rounded down, so that a near miss is never shown as the target itself.
  const ratio = (ms) => figure(Math.floor((perCall / ms) * 10) / 10, 1);
  return [
    "The reference server-everything's `echo`, each call on a process that no other has used. " +
      `${rounds} × ${seconds} calls, a second apart, each series after one call that is not counted.`,
    table(
      ["", "median ms", "range", "times as fast"],
      rows.map(({ name, times, ms }) => [name, figure(ms, 1), range(times, 1), ratio(ms)]),
    ),
    ...rows
      .filter(({ role }) => role === "toolyard")
      .map(({ name, ms }) =>
        verdict(
          ms <= perCall / TARGET_RATIO,
          `${name} takes at most 1/${TARGET_RATIO} of the time of a process started per call`,
          `1/${ratio(ms)}`,
        ),
      ),
  ];
}

async function turn(call, calls) {
  // The first call follows a pause of another length, so it only sets the pace.
  await timeInItsSecond(call);
  const times = [];
  while (times.length < calls) times.push(await timeInItsSecond(call));
  return times;
}

async function timeInItsSecond(call) {
  const started = performance.now();
  await call();
  const ms = performance.now() - started;
  await sleep(Math.max(0, APART_MS - ms));
  return ms;
}
