import { serveManyServers } from "../fixtures/many-servers.mjs";
import { startEmbedded } from "../support/embedded.mjs";
import { createHome } from "../support/home.mjs";

/** Runs a gateway in front of servers that have these tools. */
export async function withGateway(tools, use) {
  const shelves = {};
  for (const { server, ...tool } of tools) shelves[server] = [...(shelves[server] ?? []), tool];
  const remote = await serveManyServers(shelves);
  const home = createHome({ servers: remote.servers, settings: { profiles: { default: {} } } });
  let toolyard;
  try {
    toolyard = await startEmbedded(home);
    await toolyard.settled();
    const served = (await toolyard.toolNames()).length;
    if (served !== tools.length) throw new Error(`Only ${served} of ${tools.length} tools are served.`);
    return await use(toolyard, shelves);
  } finally {
    await toolyard?.stop();
    await remote.close();
    await home.remove();
  }
}

export async function find({ api }, query, limit, token) {
  const path = `/tools/search?${new URLSearchParams({ q: query, limit })}`;
  const { body } = await api("GET", path, undefined, { token });
  if (!body.tools) throw new Error(body.detail);
  return body.tools.map(({ server, originalName }) => `${server}/${originalName}`);
}

/** The first search, which builds the index, is not counted. */
export async function ask(search, queries, signal) {
  const [ranks, times] = [[], []];
  await search(queries[0].query, 5);
  for (const { query, expected } of queries) {
    signal.throwIfAborted();
    const started = performance.now();
    const found = await search(query, 5);
    times.push(performance.now() - started);
    const rank = found.findIndex((tool) => expected.includes(tool));
    ranks.push(rank === -1 ? Infinity : rank);
  }
  return { ranks, times };
}

/** As a percentage. */
export const recallAt = (depth, ranks) => (100 * ranks.filter((rank) => rank < depth).length) / ranks.length;
