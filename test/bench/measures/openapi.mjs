import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DESCRIPTIONS, installDescriptions } from "../../real/openapi/descriptions.mjs";
import { apiClient } from "../../support/api-client.mjs";
import { startGateway, TOKENS } from "../../support/embedded.mjs";
import { createHome, ROOT } from "../../support/home.mjs";
import { until } from "../../support/processes.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { peakMebibytes, residentMebibytes } from "../usage.mjs";

const PRELOAD = pathToFileURL(join(ROOT, "test/bench/programs/report-stalls.mjs"));

/** Measures what it costs a running gateway to take on GitHub's description. */
export async function measure({ rounds, signal }) {
  installDescriptions();
  const runs = [];
  while (runs.length < rounds && !signal.aborted) runs.push(await addOnce());
  const rows = [
    ["Time until it is ready, ms", "readyMs", 5000],
    ["Growth of the peak RSS, MiB", "mebibytes", 143],
    ["Longest hold of the event loop, ms", "stallMs", 50],
  ].map(([name, key, target]) => ({ name, target, values: runs.map((run) => run[key]) }));
  return [
    `GitHub's description, with ${figure(runs[0].tools)} operations, is added to a running gateway through the API, and its tools ` +
      `are then searched once. Memory and the event loop are watched until that search has ended. ${rounds} rounds.`,
    table(
      ["", "median", "range"],
      rows.map(({ name, values }) => [name, figure(median(values)), range(values)]),
    ),
    ...rows.map(({ name, target, values }) => verdict(median(values) <= target, `at most ${target}`, name)),
  ];
}

async function addOnce() {
  const home = createHome({ servers: {} });
  const gateway = await startGateway(home, [], { ...TOKENS, NODE_OPTIONS: `--import ${PRELOAD}` });
  const { api, server } = apiClient(gateway.url);
  async function stall(number) {
    process.kill(gateway.pid, "SIGUSR2");
    return Number((await until(() => new RegExp(`stall ${number}: (\\S+)`).exec(gateway.stderr)))[1]);
  }
  try {
    await api("GET", "/tools/search?q=warm");
    await stall(1);
    const [before, started] = [residentMebibytes([gateway.pid]), performance.now()];
    const [ready, peak] = await peakMebibytes(gateway.pid, async () => {
      await api("POST", "/servers", { name: "github", definition: { openapi: DESCRIPTIONS.github } });
      const tools = await until(async () => (await server("github")).tools);
      const readyMs = performance.now() - started;
      await api("GET", "/tools/search?q=create+an+issue");
      return { tools, readyMs };
    });
    return { ...ready, mebibytes: peak - before, stallMs: await stall(2) };
  } finally {
    await gateway.stop();
    await home.remove();
  }
}
