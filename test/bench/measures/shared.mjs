import { takeTurns, withContenders } from "../contenders.mjs";
import { figure, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, LOAD_HEADINGS, summariseLoad, underLoad, WARM_UP_CALLS, warmUp } from "../load.mjs";
import { kibibyteEcho } from "../workloads.mjs";

const TARGETS = { cpu: 2, rss: 0.75 };

/** Measures what a call costs the gateway when the server costs next to nothing. */
export async function measure({ rounds, seconds, signal }) {
  const entries = await withContenders(
    { workload: kibibyteEcho, isolation: "shared", signal },
    async (contenders) => {
      await warmUp(contenders);
      return takeTurns(contenders, rounds, (contender) => underLoad(contender, seconds));
    },
  );
  const rows = entries.map(summariseLoad);
  const ours = rows.find(({ role }) => role === "toolyard");
  const [peer] = rows.filter(({ role }) => role === "peer").sort((a, b) => a.cpu - b.cpu);
  const relay = rows.find(({ role }) => role === "floor");
  const [cpu, rss] = [ours.cpu / relay.cpu, ours.rss / peer.rss];
  return [
    `One stdio echo server with a 1 KiB result behind each, ${IN_FLIGHT} calls in flight. ` +
      `Medians of ${rounds} × ${seconds} s, after ${figure(WARM_UP_CALLS)} calls of warm-up. ` +
      `CPU and RSS are the gateway's alone. The better peer is ${peer.name}.`,
    table(
      LOAD_HEADINGS,
      rows.map(({ cells }) => cells),
    ),
    `Against that peer, Toolyard takes ${figure(ours.cpu / peer.cpu, 2)}× the CPU a call.`,
    verdict(cpu <= TARGETS.cpu, `at most ${TARGETS.cpu}× the relay's CPU a call`, `${figure(cpu, 2)}×`),
    verdict(rss <= TARGETS.rss, `at most ${TARGETS.rss}× that peer's memory`, `${figure(rss, 2)}×`),
  ];
}
