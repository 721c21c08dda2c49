import { Failure, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { parseArguments } from "@toolyard/mcp";
import type { Parts } from "../parts.ts";
import { type Request, runCall } from "../pipeline/pipeline.ts";
import { CALL_READ_ONLY, CallArguments } from "./finder-tools.ts";

/** The call that a `tool_call` or `tool_call_readonly` request stands for. */
export function unwrapCall({ params, caller, ...rest }: Request): Request {
  const { name, arguments: args = {} } = parseArguments(CallArguments, objectOf(params.arguments));
  const inner: JsonObject = { ...params, name, arguments: args };
  if (params.requestState !== undefined) {
    const state = stringOf(params.requestState);
    if (!state.startsWith(markOf(name))) {
      throw new Failure("invalid", "The requestState was not issued for this tool.");
    }
    inner.requestState = state.slice(markOf(name).length);
  }
  return {
    ...rest,
    params: inner,
    // The client has no schema from which to mirror arguments into headers.
    caller: { ...caller, paramHeaders: undefined },
    readOnly: params.name === CALL_READ_ONLY,
  };
}

/** The endpoint seals a server's state to the name that the client called, which here is the same for all. */
export async function runUnwrapped(parts: Parts, request: Request): Promise<JsonObject> {
  const result = await runCall(parts, request);
  if (result.resultType !== "input_required" || typeof result.requestState !== "string") return result;
  return { ...result, requestState: markOf(request.params.name) + result.requestState };
}

function markOf(name: unknown): string {
  return JSON.stringify(name);
}
