import { openWire } from "../../support/wire.mjs";
import { figure, median, percentile, table, verdict } from "../figures.mjs";
import { plainBm25 } from "../plain-bm25.mjs";
import { ask, find, recallAt, withGateway } from "../search-client.mjs";
import { readDataSets, repeated } from "../search-data.mjs";
import { measureLearning } from "../search-learning.mjs";

const MANY = 10_000;
/** Learning is measured on each set that has this many queries. */
const LEARNING_QUERIES = 10_000;
const TARGET_MS = 10;
const TARGET_SHARE = 0.02;

/** Measures how well and how fast tools are found, and what deferring them saves. */
export async function measure({ data, rounds, signal }) {
  if (!data) return ["Skipped: it needs --data, a folder of tools and labelled queries."];
  const sets = readDataSets(data);
  const largest = sets.reduce((a, b) => (b.tools.length > a.tools.length ? b : a));
  const rows = [];
  const notes = [];

  for (const set of sets) {
    await withGateway(set.tools, async (toolyard) => {
      for (const kind of new Set(set.queries.map((query) => query.kind))) {
        const queries = set.queries.filter((query) => query.kind === kind);
        const label = `${set.name}${kind ? ` ${kind}` : ""} (${figure(queries.length)})`;
        for (const [name, search] of searches(toolyard, set.tools)) {
          const { ranks, times } = await ask(search, queries, signal);
          const recall = (depth) => `${figure(recallAt(depth, ranks), 1)}%`;
          rows.push([`${label}, ${name}`, recall(1), recall(5), ...latency(times)]);
        }
      }
      if (set === largest) notes.push(await compareLists(toolyard, set.tools.length));
    });
  }

  const many = repeated(largest.tools, MANY);
  await withGateway(many, async (toolyard, shelves) => {
    const queries = Array.from({ length: rounds }, () => largest.queries.slice(0, 200)).flat();
    for (const [name, search] of searches(toolyard, many)) {
      const { times } = await ask(search, queries, signal);
      rows.push([`${figure(MANY)} tools, ${name}`, "", "", ...latency(times)]);
      const p95 = percentile(times, 0.95);
      const target = `a search of ${figure(MANY)} tools takes under ${TARGET_MS} ms at p95`;
      if (name === "Toolyard") notes.push(verdict(p95 < TARGET_MS, target, `${figure(p95, 1)} ms`));
    }
    notes.push(await callWhileIndexing(toolyard, shelves, rounds));
  });

  for (const set of sets.filter(({ queries }) => queries.length >= LEARNING_QUERIES))
    notes.push(...(await measureLearning(set, signal)));

  return [
    "Toolyard's times are of whole HTTP requests, and plain BM25's of a function call. " +
      `The ${figure(MANY)} tools are ${largest.name}'s, repeated over ${MANY / 100} servers, and are asked its queries.`,
    table(["", "recall@1", "recall@5", "median ms", "p95 ms"], rows),
    ...notes,
  ];
}

function searches(toolyard, tools) {
  return Object.entries({
    Toolyard: (query, limit) => find(toolyard, query, limit),
    "plain BM25": plainBm25(tools),
  });
}

const latency = (times) => [figure(median(times), 2), figure(percentile(times, 0.95), 2)];

async function compareLists({ url }, count) {
  async function bytesOf(mode) {
    const tools = await (await openWire("legacy", `${url}/mcp?discovery=${mode}`)).tools();
    return Buffer.byteLength(JSON.stringify(tools));
  }
  const [deferred, eager] = [await bytesOf("deferred"), await bytesOf("eager")];
  return verdict(
    deferred / eager < TARGET_SHARE,
    `the deferred list for ${count} tools is under ${100 * TARGET_SHARE}% of the eager one`,
    `${figure(deferred)} of ${figure(eager)} bytes, ${figure((100 * deferred) / eager, 2)}%`,
  );
}

/** Calls one server without pause, while another gains a tool and a search finds it. */
async function callWhileIndexing(toolyard, shelves, rounds) {
  const [[steady, [tool]], [changing]] = Object.entries(shelves);
  const [spans, longest] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const name = `newcomer${round}`;
    shelves[changing].push({ name });
    const started = performance.now();
    const finding = toolyard.api("POST", `/servers/${changing}/refresh`).then(async () => {
      const [first] = await find(toolyard, name, 1);
      if (first !== `${changing}/${name}`) throw new Error(`The search found ${first}, not ${name}.`);
    });
    let isOver = false;
    finding.catch(() => {}).then(() => (isOver = true));
    const times = [];
    while (!isOver) {
      const sent = performance.now();
      const result = await toolyard.call(`${steady}__${tool.name}`);
      if (!result.content) throw new Error(result.detail);
      times.push(performance.now() - sent);
    }
    await finding;
    spans.push(performance.now() - started);
    longest.push(Math.max(...times));
  }
  return `After a server's list changes, its new tool is found in ${figure(median(spans))} ms, and the slowest call meanwhile takes ${figure(median(longest))} ms (medians of ${rounds}).`;
}
