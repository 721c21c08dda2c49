import { checkParamHeaders, mirrorsArguments, paramHeaders } from "@toolyard/mcp";
import { expandArguments, targetOf } from "../call.ts";
import type { Stage } from "../stage.ts";

/**
 * Checks a modern client's `Mcp-Param-*` headers against its arguments, and sets the headers for the
 * server: those that the tool's schema asks for, whatever the client's era, and any others that the client sent.
 */
export const mirrorHeaders: Stage = (call, next) => {
  const { caller } = call;
  const { tool } = targetOf(call);
  if (!tool) return next(call);
  const args = mirrorsArguments(tool.inputSchema) ? (expandArguments(call) ?? {}) : undefined;
  if (args && caller.paramHeaders) checkParamHeaders(tool.inputSchema, args, caller.paramHeaders);
  const asked = args ? paramHeaders(tool.inputSchema, args) : {};
  call.headers = caller.paramHeaders ? { ...caller.paramHeaders, ...asked } : asked;
  return next(call);
};
