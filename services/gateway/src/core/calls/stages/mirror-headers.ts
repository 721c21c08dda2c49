import { checkParamHeaders, paramHeaders } from "@toolyard/mcp";
import { targetOf } from "../call.ts";
import type { Stage } from "../stage.ts";

/**
 * Checks a modern client's `Mcp-Param-*` headers against its arguments, and sets the headers for the
 * server: those that the tool's schema asks for, whatever the client's era, and any others that the client sent.
 */
export const mirrorHeaders: Stage = (call, next) => {
  const { caller, params } = call;
  const { tool } = targetOf(call);
  if (!tool) return next(call);
  if (caller.paramHeaders) checkParamHeaders(tool.inputSchema, params.arguments, caller.paramHeaders);
  const asked = paramHeaders(tool.inputSchema, params.arguments);
  call.headers = caller.paramHeaders ? { ...caller.paramHeaders, ...asked } : asked;
  return next(call);
};
