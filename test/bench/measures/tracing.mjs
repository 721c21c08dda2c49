import { startEmbedded } from "../../support/embedded.mjs";
import { listenOnLoopback } from "../../support/loopback.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, underLoad, WARM_UP_CALLS, warmUp } from "../load.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const TARGET_PERCENT = 25;
const WARM_UPS = 3;

/** Measures the CPU that tracing every call adds, when the server costs next to nothing. */
export async function measure({ rounds, seconds, signal }) {
  // Decoding the spans here would take time from the callers, which share this process.
  const collector = await listenOnLoopback(
    (request, response) => request.resume().on("end", () => response.end()),
    { path: "" },
  );
  function startTraced(home) {
    home.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.url;
    return startEmbedded(home);
  }
  const variants = { "Not traced": { workload }, Traced: { workload, start: startTraced } };
  const entries = await withVariants(variants, signal, async (contenders) => {
    // The code that exports runs once a batch, so it takes more calls to be optimised.
    for (let count = 0; count < WARM_UPS; count++) await warmUp(contenders);
    return takeTurns(contenders, rounds, (contender) => underLoad(contender, seconds));
  }).finally(collector.close);
  // A gateway that lost spans would have been spared the work of sending them.
  if (collector.requests.length === 0 || /Dropped \d+ spans|not sent/.test(entries[1].toolyard.log()))
    throw new Error("Not every span reached the collector.");

  const rows = entries.map(({ name, results }) => {
    const all = (key) => results.map((result) => result[key]);
    const [rate, cpu, rss] = ["rate", "cpu", "rss"].map((key) => median(all(key)));
    return { cpu, cells: [name, figure(rate), figure(cpu), range(all("cpu")), figure(rss)] };
  });
  const percent = (rows[1].cpu / rows[0].cpu - 1) * 100;
  return [
    `One stdio echo server with a 1 KiB result, ${IN_FLIGHT} calls in flight, and two spans a call sent as protobuf. ` +
      `Medians of ${rounds} × ${seconds} s, after ${figure(WARM_UPS * WARM_UP_CALLS)} calls of warm-up. ` +
      "CPU and RSS are the gateway's alone.",
    table(
      ["", "calls/s", "CPU µs a call", "its range", "RSS MiB"],
      rows.map(({ cells }) => cells),
    ),
    verdict(percent < TARGET_PERCENT, `under ${TARGET_PERCENT}% more CPU a call`, `${figure(percent)}%`),
  ];
}
