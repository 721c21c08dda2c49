import { type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { fullNameOf, mightBeShortName, shortNameOf, withPortableSchema } from "@toolyard/catalog";
import { traitsOf } from "@toolyard/clients";
import type { Caller, McpService } from "@toolyard/mcp";
import type { View } from "../../core/servers/views/view.ts";

/** Lists tools in the form that the calling client needs, and takes its calls by the names that it was given. */
export function adaptTools(service: McpService, view: View): McpService["handle"] {
  async function list(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const { needsPortableSchemas, needsShortNames, readsOnePage } = traitsOf(caller.clientName);
    const { tools, ...rest } = await service.handle("tools/list", params, caller);
    let page = [tools].flat().map(objectOf);
    if (needsPortableSchemas) page = page.map(withPortableSchema);
    if (needsShortNames) page = page.map((tool) => ({ ...tool, name: shortNameOf(stringOf(tool.name)) }));
    if (!readsOnePage || rest.nextCursor === undefined) return { tools: page, ...rest };
    return { tools: page.concat((await list({ cursor: rest.nextCursor }, caller)).tools as JsonObject[]) };
  }

  async function callByShortName(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const name = fullNameOf(await view.currentCatalog(), stringOf(params.name));
    return service.handle("tools/call", { ...params, name }, caller);
  }

  return (method, params, caller) => {
    if (method === "tools/list") return list(params, caller);
    if (method === "tools/call" && mightBeShortName(stringOf(params.name)))
      return callByShortName(params, caller);
    return service.handle(method, params, caller);
  };
}
