import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../support/processes.mjs";
import { fixture } from "../../support/servers.mjs";
import { openStreams } from "../../support/streams.mjs";
import { figure, table } from "../figures.mjs";
import { millisecondsOf, oneByOne, warmUp } from "../load.mjs";
import { cpuMicroseconds, residentMebibytes } from "../usage.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const STREAMS = 5000;
/** A whole round of keep-alives and of the rechecks of access. */
const IDLE_SECONDS = 30;

/** Measures the cost of clients that only listen. */
export function measure({ seconds, signal }) {
  return withVariants({ Toolyard: { workload } }, signal, async (contenders) => {
    const [{ call, pids, toolyard }] = contenders;
    await warmUp(contenders);
    const before = { ms: await oneByOne(call, seconds), rss: residentMebibytes(pids) };
    const streams = await openStreams(`${toolyard.url}/mcp?discovery=eager`, toolyard.token, STREAMS);
    try {
      const cpuBefore = cpuMicroseconds(pids);
      await sleep(IDLE_SECONDS * 1000, undefined, { signal });
      const share = (cpuMicroseconds(pids) - cpuBefore) / (IDLE_SECONDS * 1e6);
      const rss = residentMebibytes(pids);
      const ms = await oneByOne(call, seconds);
      const notifiedMs = await millisecondsOf(async () => {
        await toolyard.api("POST", "/servers", { name: "added", definition: fixture("plain") });
        await until(() => streams.countReceiving("tools/list_changed") === STREAMS);
      });
      return [
        `${figure(STREAMS)} legacy sessions, each with its stream on a connection of its own, idle for ${IDLE_SECONDS} s. One run.`,
        table(
          ["", "measured"],
          [
            ["Streams that are still open", figure(streams.open())],
            ["RSS without them, and with", `${figure(before.rss)} and ${figure(rss)} MiB`],
            ["CPU while they idle", `${figure(share * 100, 1)}%`],
            ["A call without them, and with", `${figure(before.ms, 2)} and ${figure(ms, 2)} ms`],
            ["From adding a server to all being told", `${figure(notifiedMs / 1000, 1)} s`],
          ],
        ),
      ];
    } finally {
      streams.close();
    }
  });
}
