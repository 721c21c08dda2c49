import { connectClient } from "../../support/clients.mjs";
import { createHome } from "../../support/home.mjs";
import { START } from "../../support/modes.mjs";
import { until } from "../../support/processes.mjs";
import { differences } from "./differences.mjs";
import { connectDirectly } from "./direct.mjs";
import { observe } from "./observe.mjs";

/** Toolyard tells every server that it can elicit, and some servers list more tools for that. */
const PLAIN = { elicitation: { form: {}, url: {} } };
const WITH_UI = {
  ...PLAIN,
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};
/** A long list would otherwise be replaced on /mcp by a search tool. */
const SETTINGS = { tool_discovery: { mode: "eager" } };

async function observeOnce(connecting, call, prefix) {
  const client = await connecting;
  return observe(client, call, prefix).finally(() => client.close());
}

async function inNewHome(env, use) {
  const home = createHome({ settings: SETTINGS, env });
  return use(home).finally(home.remove);
}

async function compareInMode(mode, home, { name, entry, call }, views) {
  const added = await home.run(["mcp", "add-json", name, JSON.stringify(entry)]);
  if (added.code !== 0) throw new Error(`The entry was refused: ${added.stderr}`);
  const running = await START[mode](home, [], { gateways: 1, workers: 1 });
  try {
    const hasBeenTried = async () => !["idle", "starting"].includes((await running.server(name)).state);
    await until(hasBeenTried, `${name} to be tried`, 120_000);
    const { state, error, sandbox } = await running.server(name);
    if (state !== "ready") return [`${mode}: the server is ${state}: ${JSON.stringify(error)}`];
    const found = entry.command && sandbox !== "on" ? [`${mode}: the sandbox is ${sandbox}`] : [];
    for (const { capabilities, direct } of views) {
      const hasUi = capabilities === WITH_UI;
      for (const [route, prefix] of [
        [`/mcp/servers/${name}`, ""],
        ["/mcp", `${name}__`],
      ]) {
        const connecting = connectClient("SDK 1", running.url + route, { capabilities });
        const lines = differences(direct, await observeOnce(connecting, call, prefix), { prefix, hasUi });
        found.push(...lines.map((line) => `${mode}, ${route}${hasUi ? ", with a UI" : ""}, ${line}`));
      }
    }
    return found;
  } finally {
    await running.stop();
  }
}

/**
 * Looks at a server directly and then through Toolyard in each mode. The call's direct result must match
 * `server.answer`, so that two equal failures do not count as a match.
 */
export async function compareServer(server, { modes, env }) {
  const views = [];
  for (const capabilities of server.isApp ? [PLAIN, WITH_UI] : [PLAIN]) {
    const look = (home) => observeOnce(connectDirectly(server.entry, { home, capabilities }), server.call);
    const direct = await inNewHome(env, look);
    const result = JSON.stringify(direct.call);
    if (!server.answer.test(result) || Boolean(direct.call.isError) !== Boolean(server.isRefused))
      throw new Error(
        `The direct call gave ${result.slice(0, 500)}. The tools are ${direct.tools.map(({ name }) => name)}.`,
      );
    views.push({ capabilities, direct });
  }
  const found = [];
  for (const mode of modes)
    found.push(...(await inNewHome(env, (home) => compareInMode(mode, home, server, views))));
  return { direct: views.at(-1).direct, differences: found };
}
