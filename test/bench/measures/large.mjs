import { takeTurns } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { load, oneByOne } from "../load.mjs";
import { withVariants } from "../variants.mjs";
import { echoOf } from "../workloads.mjs";

const TARGET = 12;
const WARM_UP_CALLS = 10;

/** Measures whether the time of a call grows faster than its result. */
export async function measure({ rounds, seconds, signal }) {
  const variants = { "1 MB": { workload: echoOf(1e6) }, "10 MB": { workload: echoOf(1e7) } };
  const entries = await withVariants(variants, signal, async (contenders) => {
    for (const { call } of contenders) await load(call, 1, (calls) => calls < WARM_UP_CALLS);
    return takeTurns(contenders, rounds, ({ call }) => oneByOne(call, seconds));
  });
  const [small, large] = entries.map(({ results }) => median(results));
  return [
    "A text result from a shared server, one call after another. The times include the server's and the caller's own work. " +
      `Medians of ${rounds} × ${seconds} s.`,
    table(
      ["", "median ms", "its range"],
      entries.map(({ name, results }) => [name, figure(median(results), 1), range(results, 1)]),
    ),
    verdict(
      large / small <= TARGET,
      `ten times the result takes at most ${TARGET}× the time`,
      `${figure(large / small, 1)}×`,
    ),
  ];
}
