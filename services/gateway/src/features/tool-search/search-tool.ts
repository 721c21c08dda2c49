import { expand, Failure, type JsonObject, objectOf, stringifyJson } from "@toolyard/base";
import { type CatalogTool, suggest } from "@toolyard/catalog";
import { parseArguments, textResult } from "@toolyard/mcp";
import type { View } from "../../core/servers/views/view.ts";
import { SearchArguments } from "./meta-tools.ts";
import type { ToolSearch } from "./tool-search.ts";

/** Each suggestion is a pass over the catalog. */
const MAX_SUGGESTIONS = 3;

export interface SearchResult {
  tools: CatalogTool[];
  result: JsonObject;
}

/** Answers a call of `tool_search`. */
export async function runToolSearch(
  search: ToolSearch,
  view: View,
  params: JsonObject,
): Promise<SearchResult> {
  const args = objectOf(expand(params.arguments));
  const { query = "", server, limit, names = [] } = parseArguments(SearchArguments, args);
  const [text, within] = [query.trim(), server || undefined];
  if (names.length === 0) {
    if (!text && !within) throw new Failure("invalid", "Give a query, a server or names.");
    const tools = await search.search(view, { text, server: within, limit });
    const advice = "No tool matches. Try other words, or a server with no query.";
    return searchResult(tools, tools.length > 0 ? [] : [advice]);
  }

  const catalog = await view.currentCatalog();
  const tools = new Set<CatalogTool>();
  const notes: string[] = [];
  for (const name of names) {
    const tool = (within && catalog.toolOf(within, name)) || catalog.tools.get(name);
    if (tool) {
      tools.add(tool);
    } else {
      const hint = notes.length < MAX_SUGGESTIONS ? suggest(name, catalog.tools.keys()) : "";
      notes.push(`Unknown tool "${name.slice(0, 200)}".${hint}`);
    }
  }
  return searchResult([...tools], notes);
}

function searchResult(tools: CatalogTool[], notes: string[]): SearchResult {
  const structuredContent = { tools: tools.map(({ listed }) => listed), ...(notes.length > 0 && { notes }) };
  return { tools, result: { ...textResult(stringifyJson(structuredContent)), structuredContent } };
}
