import { checkParamHeaders, paramHeaders } from "@toolyard/mcp";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";

/**
 * Checks a modern client's `Mcp-Param-*` headers against its arguments, and gives the headers for
 * the next hop: those that the tool asks for, whatever the client's era, and any that we do not know.
 */
export function mirrorHeaders(
  { caller, params }: Request,
  { tool }: Target,
): Record<string, string> | undefined {
  if (!tool) return undefined;
  if (caller.paramHeaders) checkParamHeaders(tool.inputSchema, params.arguments, caller.paramHeaders);
  const asked = paramHeaders(tool.inputSchema, params.arguments);
  return caller.paramHeaders ? { ...caller.paramHeaders, ...asked } : asked;
}
