import { type JsonObject, objectOf, stringOf } from "@toolyard/base";
import type { Caller, McpService } from "@toolyard/mcp";

/** Serves the node's own tools, which are `names`, followed by everything that its local servers offer. */
export function withLocalServers(own: McpService, names: string[], servers: McpService): McpService {
  async function listTools(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const page = await servers.handle("tools/list", params, caller);
    const first = params.cursor == null ? [(await own.handle("tools/list", params, caller)).tools] : [];
    const rest = [page.tools].flat().filter((tool) => !names.includes(stringOf(objectOf(tool).name)));
    return { ...page, tools: [...first.flat(), ...rest] };
  }

  return {
    ...servers,
    owner: own.owner,
    affinity: own.affinity,
    requestId: own.requestId,
    customNotifications: own.customNotifications,
    async describe() {
      const [ours, theirs] = await Promise.all([own.describe(), servers.describe()]);
      return {
        capabilities: { ...ours.capabilities, ...theirs.capabilities },
        instructions: [ours.instructions, theirs.instructions].filter(Boolean).join("\n\n"),
      };
    },
    handle(method, params, caller) {
      if (method === "tools/list") return listTools(params, caller);
      const isOwn = method === "tools/call" && names.includes(stringOf(params.name));
      return (isOwn ? own : servers).handle(method, params, caller);
    },
  };
}
