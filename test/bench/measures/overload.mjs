import { startCluster } from "../../support/cluster.mjs";
import { callAtRate } from "../../support/overload.mjs";
import { fixture } from "../../support/servers.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { figure, median, percentile, table } from "../figures.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

/** With the default `max_concurrency` of 256, a call of two seconds gives this many a second. */
const CAPACITY = 128;
const CALL_MS = 2000;
const SECONDS = 10;
const STAGES = { before: 0.8, "ten times": 10, "straight after": 0.8 };

/** Measures what callers see when a server is sent ten times what it can take, and once that stops. */
export function measure({ signal }) {
  requireRedis();
  const variant = { workload, servers: { slow: fixture("slow", { isolation: "shared" }) } };
  const variants = {
    Embedded: variant,
    Redis: {
      ...variant,
      start: (home) =>
        startCluster(home, [], { gateways: 1, workers: 1, workerArgs: ["--concurrency", "512"] }),
    },
  };
  return withVariants(variants, signal, async (contenders) => {
    const rows = [];
    for (const { name, toolyard } of contenders) {
      const target = { url: toolyard.gateways[0].url, token: toolyard.token, seconds: SECONDS };
      for (const [stage, times] of Object.entries(STAGES)) {
        signal.throwIfAborted();
        const [calls, beside] = await Promise.all([
          callAtRate({
            ...target,
            tool: "slow__sleep",
            args: () => ({ ms: CALL_MS }),
            rate: CAPACITY * times,
          }),
          callAtRate({ ...target, tool: "bench__echo", args: () => ({ message: "" }), rate: 20 }),
        ]);
        const [answered, refused] = [200, 429].map((wanted) =>
          calls.filter(({ status }) => status === wanted),
        );
        const failed = calls.length - answered.length - refused.length;
        const counts = [
          answered.length,
          refused.length,
          failed + beside.filter(({ status }) => status !== 200).length,
        ];
        rows.push([
          `${name}, ${stage}`,
          ...counts.map((count) => figure(count)),
          ...[answered, refused, beside].map(spread),
        ]);
      }
    }
    return [
      `A shared server with the default limits, whose calls take ${CALL_MS / 1000} s, so that it can take ${CAPACITY} a second. ` +
        `Each stage offers calls at a fixed rate for ${SECONDS} s: 0.8 times that, or ten times. ` +
        "The worker has room for all of them. Another server is called 20 times a second meanwhile. Times are the median and p99, in ms. One run.",
      table(["", "answered", "429", "failed", "an answer", "a refusal", "the other server"], rows),
    ];
  });
}

function spread(calls) {
  const times = calls.map(({ ms }) => ms);
  return times.length === 0 ? "" : `${figure(median(times), 1)} / ${figure(percentile(times, 0.99))}`;
}
