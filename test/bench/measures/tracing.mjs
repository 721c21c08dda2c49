import { startEmbedded } from "../../support/embedded.mjs";
import { discardTraces } from "../../support/otlp-receiver.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, LOAD_HEADINGS, summariseLoad, underLoad, WARM_UP_CALLS, warmUp } from "../load.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const TARGET_PERCENT = 25;
const WARM_UPS = 2;
/** Two gateways of the same kind can differ by as much as the target, in what they spend outside the main thread. */
const GATEWAYS = 3;

/** Measures the CPU that tracing every call adds, when the server costs next to nothing. */
export async function measure({ rounds, seconds, signal }) {
  // Decoding the spans here would take time from the callers, which share this process.
  const collector = await discardTraces();
  function startTraced(home) {
    home.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.url;
    return startEmbedded(home);
  }
  const kinds = { "Not traced": { workload }, Traced: { workload, start: startTraced } };
  const variants = {};
  for (let number = 1; number <= GATEWAYS; number++)
    for (const [name, kind] of Object.entries(kinds)) variants[`${name} ${number}`] = kind;
  const entries = await withVariants(variants, signal, async (contenders) => {
    // The code that exports runs once a batch, so it takes more calls to be optimised.
    for (let count = 0; count < WARM_UPS; count++) await warmUp(contenders);
    return takeTurns(contenders, rounds, (contender) => underLoad(contender, seconds));
  }).finally(collector.close);
  // A gateway that lost spans would have been spared the work of sending them.
  const log = entries.map(({ toolyard }) => toolyard.log()).join("");
  if (collector.requests.length === 0 || /Dropped \d+ spans|not sent/.test(log))
    throw new Error("Not every span reached the collector.");

  const rows = Object.keys(kinds).map((name) => {
    const results = entries.flatMap((entry) => (entry.name.startsWith(name) ? entry.results : []));
    return summariseLoad({ name, results });
  });
  const percent = (rows[1].cpu / rows[0].cpu - 1) * 100;
  return [
    `One stdio echo server with a 1 KiB result, ${IN_FLIGHT} calls in flight, and two spans a call sent as protobuf. ` +
      `Medians of ${rounds} × ${seconds} s on each of ${GATEWAYS} gateways, after ${figure(WARM_UPS * WARM_UP_CALLS)} calls of warm-up. ` +
      "CPU and RSS are the gateway's alone.",
    table(
      LOAD_HEADINGS,
      rows.map(({ cells }) => cells),
    ),
    verdict(percent < TARGET_PERCENT, `under ${TARGET_PERCENT}% more CPU a call`, `${figure(percent)}%`),
  ];
}
