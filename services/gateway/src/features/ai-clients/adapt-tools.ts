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

  async function call(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const given = stringOf(params.name);
    const named = mightBeShortName(given)
      ? { ...params, name: fullNameOf(await view.currentCatalog(), given) }
      : params;
    const result = await service.handle("tools/call", named, caller);
    return traitsOf(caller.clientName).parsesText ? withUnparsedText(result) : result;
  }

  return (method, params, caller) => {
    if (method === "tools/list") return list(params, caller);
    const isAdapted =
      method === "tools/call" &&
      (mightBeShortName(stringOf(params.name)) || traitsOf(caller.clientName).parsesText);
    return isAdapted ? call(params, caller) : service.handle(method, params, caller);
  };
}

/** A result that has structured content already is not parsed, and the model is shown only its text. */
function withUnparsedText(result: JsonObject): JsonObject {
  const { text } = objectOf([result.content].flat()[0]);
  const isObjectText = typeof text === "string" && /^\s*\{/.test(text);
  return result.structuredContent || text === undefined || isObjectText
    ? result
    : { ...result, structuredContent: {} };
}
