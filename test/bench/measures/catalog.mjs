import { fixture } from "../../support/servers.mjs";
import { openWire } from "../../support/wire.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, table, verdict } from "../figures.mjs";
import { IN_FLIGHT, oneByOne, underLoad, warmUp } from "../load.mjs";
import { withVariants } from "../variants.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const SIZES = [10, 10_000];
const TARGET = 1.1;

/** Measures whether unused tools in the catalog slow a call. */
export async function measure({ rounds, seconds, signal }) {
  const variants = SIZES.map((size) => [
    `${figure(size)} tools`,
    { workload, servers: { others: fixture("many", { args: [String(size - 1)] }) } },
  ]);
  const entries = await withVariants(Object.fromEntries(variants), signal, async (contenders) => {
    for (const [index, { toolyard }] of contenders.entries()) await useCatalog(toolyard, SIZES[index]);
    await warmUp(contenders);
    // Many short turns, since the difference that is looked for is smaller than the machine's drift.
    return takeTurns(contenders, rounds * seconds, async (variant) => ({
      ms: await oneByOne(variant.call, 1),
      ...(await underLoad(variant, 1)),
    }));
  });
  const [few, many] = entries.map(({ name, results }) => {
    const [ms, cpu, rss] = ["ms", "cpu", "rss"].map((key) => median(results.map((result) => result[key])));
    return { ms, cpu, cells: [name, figure(ms, 3), figure(cpu), figure(rss)] };
  });
  const ratios = ["ms", "cpu"].map((key) => many[key] / few[key]);
  return [
    `The same shared echo server, among other tools. Times are of calls made one after another, and CPU is with ${IN_FLIGHT} in flight. ` +
      `Medians of ${rounds * seconds} × 1 s.`,
    table(["", "median ms", "CPU µs a call", "RSS MiB"], [few.cells, many.cells]),
    verdict(
      ratios.every((ratio) => ratio <= TARGET),
      "the larger catalog costs a call at most 10% more",
      `${figure(ratios[0], 2)}× the time, ${figure(ratios[1], 2)}× the CPU`,
    ),
  ];
}

/** Lists and searches it as the member, so that their catalog and its index exist. */
async function useCatalog({ url, token, api }, size) {
  await (await openWire("legacy", `${url}/mcp`, { token })).tools();
  await api("GET", "/tools/search?q=echo", undefined, { token });
  const { tools } = (await api("GET", "/tools", undefined, { token })).body;
  if (tools.length !== size) throw new Error(`The catalog has ${tools.length} tools, not ${size}.`);
}
