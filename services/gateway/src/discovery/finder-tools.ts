import { isObject, type JsonObject } from "@toolyard/base";
import type { Catalog } from "@toolyard/catalog";
import { schemaOf } from "@toolyard/mcp";
import { z } from "zod";
import { MAX_QUERY_LENGTH, MAX_RESULTS } from "./search.ts";

export const SEARCH = "tool_search";
const CALL = "tool_call";
export const CALL_READ_ONLY = "tool_call_readonly";
export const FINDER_NAMES: ReadonlySet<unknown> = new Set([SEARCH, CALL, CALL_READ_ONLY]);

export const SearchArguments = z.strictObject({
  query: z.string().max(MAX_QUERY_LENGTH).optional().describe("What the tool should do, in a few words."),
  server: z.string().optional().describe("Searches only this server. With no query, lists its tools."),
  limit: z.int().min(1).max(MAX_RESULTS).default(5).describe("The most tools to return."),
  names: z
    .array(z.string())
    .max(MAX_RESULTS)
    .optional()
    .describe("Exact names of tools to return, in place of a query."),
});

export const CallArguments = z.strictObject({
  name: z.string().describe(`The tool's name, as ${SEARCH} gave it.`),
  // It is passed on as it is, where zod's own object types would copy it.
  arguments: z
    .unknown()
    .refine(isObject, "must be a JSON object")
    .meta({ type: "object", additionalProperties: true, description: "What its inputSchema asks for." })
    .optional(),
});

const SEARCH_SCHEMA = schemaOf(SearchArguments);
const CALL_SCHEMA = schemaOf(CallArguments);

/** The three tools through which a client reaches those that it is not sent. */
export function finderTools({ directory }: Catalog): JsonObject[] {
  return [
    {
      name: SEARCH,
      description: `Finds tools that are not in your list, and returns their definitions. Search before you conclude that there is no tool for a task. Call what you find by its name if it joins your list, or else with ${CALL_READ_ONLY} or ${CALL}. Servers: ${directory}.`,
      inputSchema: SEARCH_SCHEMA,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    {
      name: CALL,
      description: `Calls any tool that ${SEARCH} has found. For one annotated with readOnlyHint, prefer ${CALL_READ_ONLY}.`,
      inputSchema: CALL_SCHEMA,
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    },
    {
      name: CALL_READ_ONLY,
      description: `Calls a tool that ${SEARCH} has found, if it is annotated with readOnlyHint. It refuses any other.`,
      inputSchema: CALL_SCHEMA,
      annotations: { readOnlyHint: true, openWorldHint: true },
    },
  ];
}
