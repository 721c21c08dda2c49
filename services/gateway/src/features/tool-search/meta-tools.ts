import { holdsObject, type JsonObject } from "@toolyard/base";
import type { Catalog } from "@toolyard/catalog";
import { schemaOf } from "@toolyard/mcp";
import { z } from "zod";

export const TOOL_SEARCH = "tool_search";
export const TOOL_CALL = "tool_call";
export const TOOL_CALL_READONLY = "tool_call_readonly";
export const META_TOOL_NAMES: ReadonlySet<unknown> = new Set([TOOL_SEARCH, TOOL_CALL, TOOL_CALL_READONLY]);

export const MAX_QUERY_LENGTH = 2000;
export const MAX_RESULTS = 100;

export const SearchArguments = z.strictObject({
  query: z.string().max(MAX_QUERY_LENGTH).optional().describe("What the tool should do, in a few words."),
  server: z.string().optional().describe("Searches only this server. With no query, lists its tools."),
  limit: z.int().min(1).max(MAX_RESULTS).default(5).describe("The most tools to return."),
  names: z
    .array(z.string())
    .max(MAX_RESULTS)
    .optional()
    .describe("Exact names of tools to return, in place of a query."),
  signatures: z.boolean().optional().describe("Gives TypeScript signatures, for use in a script."),
});

export const CallArguments = z.strictObject({
  name: z.string().describe(`The tool's name, as ${TOOL_SEARCH} gave it.`),
  // The arguments are passed on unchanged. zod's own object types would copy them.
  arguments: z
    .unknown()
    .refine(holdsObject, "must be a JSON object")
    .meta({ type: "object", additionalProperties: true, description: "What its inputSchema asks for." })
    .optional(),
});

const SEARCH_SCHEMA = schemaOf(SearchArguments);
const CALL_SCHEMA = schemaOf(CallArguments);

/** The three tools with which a client finds and calls the tools that are not in its list. */
export function metaTools({ directory }: Catalog): JsonObject[] {
  return [
    {
      name: TOOL_SEARCH,
      description: `Finds tools that are not in your list, and returns their definitions. Search before you conclude that there is no tool for a task. Call what you find with ${TOOL_CALL_READONLY} or ${TOOL_CALL}. Servers: ${directory}.`,
      inputSchema: SEARCH_SCHEMA,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    {
      name: TOOL_CALL,
      description: `Calls any tool that ${TOOL_SEARCH} has found. For one annotated with readOnlyHint, prefer ${TOOL_CALL_READONLY}.`,
      inputSchema: CALL_SCHEMA,
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    },
    {
      name: TOOL_CALL_READONLY,
      description: `Calls a tool that ${TOOL_SEARCH} has found, if it is annotated with readOnlyHint. It refuses any other.`,
      inputSchema: CALL_SCHEMA,
      annotations: { readOnlyHint: true, openWorldHint: true },
    },
  ];
}
