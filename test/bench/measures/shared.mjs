import { takeTurns, withContenders } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, underLoad, WARM_UP_CALLS, warmUp } from "../load.mjs";
import { kibibyteEcho } from "../workloads.mjs";

const TARGETS = { cpu: 0.4, rate: 2, rss: 0.5 };

/** Measures what a call costs the gateway when the server costs next to nothing. */
export async function measure({ rounds, seconds, signal }) {
  const entries = await withContenders(
    { workload: kibibyteEcho, isolation: "shared", signal },
    async (contenders) => {
      await warmUp(contenders);
      return takeTurns(contenders, rounds, (contender) => underLoad(contender, seconds));
    },
  );
  const rows = entries.map(({ name, role, results }) => {
    const all = (key) => results.map((result) => result[key]);
    const [rate, cpu, rss] = ["rate", "cpu", "rss"].map((key) => median(all(key)));
    const cells = [name, figure(rate), figure(cpu), range(all("cpu")), figure(rss)];
    return { name, role, rate, cpu, rss, cells };
  });
  const ours = rows.find(({ role }) => role === "toolyard");
  const [peer] = rows.filter(({ role }) => role === "peer").sort((a, b) => a.cpu - b.cpu);
  const ratio = (key) => ours[key] / peer[key];
  const times = (key) => `${figure(ratio(key), 2)}×`;
  return [
    `One stdio echo server with a 1 KiB result behind each, ${IN_FLIGHT} calls in flight. ` +
      `Medians of ${rounds} × ${seconds} s, after ${figure(WARM_UP_CALLS)} calls of warm-up. ` +
      `CPU and RSS are the gateway's alone. The better peer is ${peer.name}.`,
    table(
      ["", "calls/s", "CPU µs a call", "its range", "RSS MiB"],
      rows.map(({ cells }) => cells),
    ),
    verdict(ratio("cpu") <= TARGETS.cpu, `at most ${TARGETS.cpu}× that peer's CPU a call`, times("cpu")),
    verdict(ratio("rate") >= TARGETS.rate, `at least ${TARGETS.rate}× its calls a second`, times("rate")),
    verdict(ratio("rss") <= TARGETS.rss, `at most ${TARGETS.rss}× its memory`, times("rss")),
  ];
}
