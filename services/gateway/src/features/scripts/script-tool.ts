import type { Tool } from "@toolyard/catalog";
import { MAX_SCRIPT_LENGTH } from "@toolyard/config";
import { z } from "zod";

export const TOOL_SCRIPT = "tool_script";

export const ScriptArguments = z.strictObject({
  code: z.string().max(MAX_SCRIPT_LENGTH, `must have at most ${MAX_SCRIPT_LENGTH} characters`),
});

export const scriptTool: Tool = {
  name: TOOL_SCRIPT,
  description: `Runs JavaScript that calls tools, and gives you only what it returns and logs. Use it to filter, count or join large results, and to chain calls.
await tools.SERVER.TOOL(args) calls the tool SERVER__TOOL. Write a name with a hyphen in brackets. It gives the structured content, else the text parsed as JSON, else the text, and throws if the tool fails. await call(name, args) gives the whole MCP result. Promise.all runs calls side by side. There are no modules, files, network or timers.`,
  inputSchema: {
    type: "object",
    properties: {
      code: { type: "string", description: "The body of an async function. End it with return." },
    },
    required: ["code"],
  },
  annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};
