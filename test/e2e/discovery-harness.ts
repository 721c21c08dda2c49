import { onTestFinished } from "vitest";
import { serveManyServers } from "../fixtures/many-servers.mjs";
import { toolyard } from "./harness.ts";

export const DISCOVERY_TOOLS = ["tool_search", "tool_call", "tool_call_readonly", "tool_script"];
export const LIST_CHANGED = "notifications/tools/list_changed";

export const numbered = (count) => Array.from({ length: count }, (_, at) => ({ name: `t${at}` }));
export const namesOf = (tools) => tools.map(({ name }) => name);

/** The names in a deferred list, apart from the gateway's own tools. */
export const listedBy = async (wire) =>
  namesOf(await wire.tools()).filter((name) => !DISCOVERY_TOOLS.includes(name));

/** 25 tools, which is one over the threshold. */
export const sampleTools = () => ({
  sky: [
    {
      name: "forecast",
      description: "Tells tomorrow's weather.",
      inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
      annotations: { readOnlyHint: true },
    },
    { name: "seed_clouds", description: "Makes it rain." },
  ],
  bulk: numbered(23),
});

/** Toolyard in front of servers with these tools. `entries` adds to their mcp.json entries. */
export async function toolyardWith(tools, { entries = {}, discovery = {}, ...options } = {}) {
  const remote = await serveManyServers(tools);
  onTestFinished(remote.close);
  for (const [name, entry] of Object.entries(entries)) Object.assign(remote.servers[name], entry);
  const settings = { tool_discovery: discovery };
  const running = await toolyard({ servers: remote.servers, settings, ...options });
  return { ...running, mcp: `${running.url}/mcp`, calls: remote.calls };
}
