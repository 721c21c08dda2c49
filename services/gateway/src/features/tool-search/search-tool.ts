import { expand, Failure, type JsonObject, objectOf, stringifyJson } from "@toolyard/base";
import { type CatalogTool, modelToolNames, signatureOf, suggest } from "@toolyard/catalog";
import { isVisibleTo, parseArguments, textResult } from "@toolyard/mcp";
import type { View } from "../../core/servers/views/view.ts";
import { listedNameOf } from "./listed-name.ts";
import { SearchArguments, TOOL_CALL, TOOL_CALL_READONLY } from "./meta-tools.ts";
import type { ToolSearch } from "./tool-search.ts";

/** Each suggestion is a pass over the catalog. */
const MAX_SUGGESTIONS = 3;

const USAGE = `To call one of these, pass its name and arguments to ${TOOL_CALL}, or to ${TOOL_CALL_READONLY} if it has readOnlyHint.`;

export interface SearchResult {
  tools: CatalogTool[];
  notes: string[];
  asSignatures?: boolean;
}

/** Answers a call of `tool_search`. */
export async function runToolSearch(
  search: ToolSearch,
  view: View,
  params: JsonObject,
): Promise<SearchResult> {
  const args = objectOf(expand(params.arguments));
  const {
    query = "",
    server,
    limit,
    names = [],
    signatures: asSignatures,
  } = parseArguments(SearchArguments, args);
  const [text, within] = [query.trim(), server || undefined];
  if (names.length === 0) {
    if (!text && !within) throw new Failure("invalid", "Give a query, a server or names.");
    const tools = await search.search(view, { text, server: within, limit });
    const advice = "No tool matches. Try other words, or a server with no query.";
    return { tools, notes: tools.length > 0 ? [] : [advice], asSignatures };
  }

  const catalog = await view.currentCatalog();
  const tools = new Set<CatalogTool>();
  const notes: string[] = [];
  for (const name of names) {
    const tool = (within && catalog.toolOf(within, name)) || catalog.tools.get(listedNameOf(catalog, name));
    if (tool && isVisibleTo("model", tool.definition)) {
      tools.add(tool);
    } else {
      const hint = notes.length < MAX_SUGGESTIONS ? suggest(name, modelToolNames(catalog)) : "";
      notes.push(`Unknown tool "${name.slice(0, 200)}".${hint}`);
    }
  }
  return { tools: [...tools], notes, asSignatures };
}

/** Some clients show their model only the text and others only `structuredContent`, so both say everything. */
export function searchResult(
  { tools, notes, asSignatures }: SearchResult,
  instructions: string | undefined,
): JsonObject {
  if (asSignatures)
    return textResult([...tools.map(signatureOf), ...notes, instructions ?? ""].join("\n\n").trim());
  const structuredContent = {
    tools: tools.map(({ listed }) => listed),
    ...(tools.length > 0 && { usage: USAGE }),
    ...(instructions && { instructions }),
    ...(notes.length > 0 && { notes }),
  };
  return { ...textResult(stringifyJson(structuredContent)), structuredContent };
}
