import {
  expand,
  Failure,
  holdsObject,
  type JsonObject,
  objectOf,
  parseJsonBytes,
  RawJson,
  stringOf,
} from "@toolyard/base";
import { appsOf } from "@toolyard/catalog";
import { parseArguments } from "@toolyard/mcp";
import type { Call } from "../../core/calls/call.ts";
import { resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import { listedNameOf } from "./listed-name.ts";
import { CallArguments, TOOL_CALL_READONLY } from "./meta-tools.ts";

/** The call that a `tool_call` or `tool_call_readonly` request stands for. */
export async function unwrapCall({ params, caller, ...rest }: Call): Promise<Call> {
  const outer = params.arguments;
  const given = outer instanceof RawJson ? await parseJsonBytes(outer.bytes, { arguments: "raw" }) : outer;
  const written = objectOf(given);
  const parsed = parseArguments(CallArguments, { ...written, arguments: await decoded(written.arguments) });
  const [name, args = {}] = [listedNameOf(rest.view.catalog, parsed.name), parsed.arguments];
  if (appsOf(rest.view.catalog).appOnly.has(name))
    throw new Failure("not_found", `Tool "${name}" is for its app's own view, and not for a model.`);
  const inner: JsonObject = { ...params, name, arguments: args };
  if (params.requestState !== undefined) {
    const state = stringOf(params.requestState);
    if (!state.startsWith(statePrefixOf(name))) {
      throw new Failure("invalid", "The requestState was not issued for this tool.");
    }
    inner.requestState = state.slice(statePrefixOf(name).length);
  }
  return {
    ...rest,
    params: inner,
    // The client has no schema from which to mirror arguments into headers.
    caller: { ...caller, paramHeaders: undefined },
    readOnly: params.name === TOOL_CALL_READONLY,
  };
}

/** Models often write an object whose schema names no properties as JSON text, or leave it as null. */
async function decoded(args: unknown): Promise<unknown> {
  const text = holdsObject(args) ? args : expand(args);
  if (typeof text !== "string") return args ?? undefined;
  try {
    return await parseJsonBytes(Buffer.from(text.trim() || "{}"), "raw");
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Failure("invalid", "The arguments are text that is not JSON. Send them as a JSON object.");
  }
}

/** The endpoint ties a `requestState` to the tool's name, here always `tool_call`, so this adds the real one. */
export async function runUnwrapped(runCall: RunCall, call: Call): Promise<JsonObject> {
  const result = resultOrThrow(await runCall(call));
  if (result.resultType !== "input_required" || typeof result.requestState !== "string") return result;
  return { ...result, requestState: statePrefixOf(call.params.name) + result.requestState };
}

function statePrefixOf(name: unknown): string {
  return JSON.stringify(name);
}
