import type { Tool } from "@toolyard/catalog";
import { schemaOf } from "@toolyard/mcp";
import { z } from "zod";

const MAX_QUERY_LENGTH = 2000;

export const ResultArguments = z.strictObject({
  handle: z.string().max(100),
  offset: z.int().min(0).optional().describe("The character at which to go on."),
  search: z.string().max(MAX_QUERY_LENGTH).optional().describe("Finds this text, in any case."),
  select: z
    .string()
    .max(MAX_QUERY_LENGTH)
    .optional()
    .describe("A JMESPath expression, such as items[?count > `20`].name"),
});

export type ResultQuery = Omit<z.infer<typeof ResultArguments>, "handle">;

export const resultTool: Tool = {
  name: "tool_result",
  description:
    "Reads a result that was too large to be shown, by its handle. It gives a page of the text, the matches of a search, or a selection from the JSON. In a script, await readResult(handle) gives all of it.",
  inputSchema: schemaOf(ResultArguments),
  annotations: { readOnlyHint: true, openWorldHint: false },
};
