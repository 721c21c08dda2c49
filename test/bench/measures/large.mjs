import { takeTurns, withContenders } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { millisecondsOf } from "../load.mjs";
import { peakMebibytes, residentMebibytes } from "../usage.mjs";
import { echoOf } from "../workloads.mjs";

const BYTES = 10_000_000;
const CALLS = 5;
const TARGETS = { time: 1.5, memory: 3 };

/** Measures the time and the memory that one large result takes. */
export async function measure({ rounds, signal }) {
  const options = { workload: echoOf(BYTES), isolation: "shared", roles: ["toolyard", "floor"], signal };
  const entries = await withContenders(options, async (contenders) => {
    // Only a first call shows its memory, since later ones reuse what it left.
    for (const contender of contenders) {
      const before = residentMebibytes(contender.pids);
      const [, peak] = await peakMebibytes(contender.pids[0], contender.call);
      contender.added = peak - before;
    }
    return takeTurns(contenders, rounds * CALLS, ({ call }) => millisecondsOf(call));
  });
  const [ours, bare] = entries;
  const time = median(ours.results) / median(bare.results);
  const memory = (ours.added * 2 ** 20) / BYTES;
  return [
    `A text result of 10 MB from a stdio server. Times are medians of ${rounds * CALLS} calls, and memory is the rise in peak RSS during the first.`,
    table(
      ["", "median ms", "its range", "added MiB"],
      entries.map(({ name, results, added }) => [
        name,
        figure(median(results)),
        range(results),
        figure(added),
      ]),
    ),
    verdict(time <= TARGETS.time, `at most ${TARGETS.time}× the relay's time`, `${figure(time, 2)}×`),
    verdict(
      memory <= TARGETS.memory,
      `at most ${TARGETS.memory}× its size in memory`,
      `${figure(memory, 1)}×`,
    ),
  ];
}
