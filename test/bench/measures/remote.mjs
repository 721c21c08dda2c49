import { fileURLToPath } from "node:url";
import { connectCaller } from "../caller.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, LOAD_HEADINGS, summariseLoad, underLoad, WARM_UP_CALLS, warmUp } from "../load.mjs";
import { startOnLoopback } from "../on-loopback.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho } from "../workloads.mjs";

const TARGET = 2;
const program = (name) => fileURLToPath(new URL(`../programs/${name}.mjs`, import.meta.url));

/** Measures what a call to a remote server costs the gateway, against the least that it could. */
export async function measure({ rounds, seconds, signal }) {
  const server = await startOnLoopback(program("http-echo-server"), ["1024"]);
  const workload = { ...kibibyteEcho, server: { url: server.url } };
  let relay;
  let caller;
  try {
    const name = "bare `node:http` relay";
    relay = await startOnLoopback(program("http-relay"), [server.url]);
    caller = await connectCaller({ name, url: relay.url, prefix: "", workload, signal });
    const entries = await withVariants({ Toolyard: { workload } }, signal, async ([toolyard]) => {
      const contenders = [toolyard, { name, call: caller.call, pids: relay.pids }];
      await warmUp(contenders);
      return takeTurns(contenders, rounds, (contender) => underLoad(contender, seconds));
    });
    const [ours, bare] = entries.map(summariseLoad);
    const ratio = ours.cpu / bare.cpu;
    return [
      `One HTTP echo server with a 1 KiB result, ${IN_FLIGHT} calls in flight. ` +
        `Medians of ${rounds} × ${seconds} s, after ${figure(WARM_UP_CALLS)} calls of warm-up.`,
      table(LOAD_HEADINGS, [ours.cells, bare.cells]),
      verdict(ratio <= TARGET, `at most ${TARGET}× the relay's CPU a call`, `${figure(ratio, 2)}×`),
    ];
  } finally {
    caller?.close();
    await Promise.all([relay?.stop(), server.stop()]);
  }
}
