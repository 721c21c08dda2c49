import { randomBytes } from "node:crypto";
import {
  Failure,
  isObject,
  type JsonObject,
  objectOf,
  parsePayload,
  stringifyJson,
  stringOf,
  truncate,
} from "@toolyard/base";
import { failedResult, textResult, textsIn } from "@toolyard/mcp";
import type { CompletedCall, ToolCall } from "@toolyard/models";
import { toProblem } from "../api/problems.ts";
import type { Parts } from "../parts.ts";
import { type Request, runCall } from "../pipeline/pipeline.ts";
import type { Tell } from "./events.ts";
import type { Toolbox } from "./toolbox.ts";

export interface Scene extends Pick<Request, "principal" | "view" | "caller"> {
  parts: Parts;
  toolbox: Toolbox;
  tell: Tell;
}

/** Does what a model asked for. Whatever goes wrong is the call's result, for the model to read. */
export async function runWish(scene: Scene, wish: ToolCall): Promise<CompletedCall> {
  const { parts, toolbox, tell } = scene;
  const { tool, written, isSearch } = wish;
  const id = randomBytes(12).toString("hex");
  const args = argumentsOf(wish);
  const call = {
    id,
    name: tool?.name ?? written.slice(0, 200),
    server: tool?.server,
    originalName: tool?.originalName,
    arguments: args ?? {},
  };
  await tell({ type: "call", ...call });

  let found: string[] | undefined;
  async function run(): Promise<JsonObject> {
    if (!tool && !isSearch)
      throw new Failure("not_found", `"${call.name}" is not a tool that you have loaded. Nothing was run.`);
    if (!args) throw new Failure("invalid", "The arguments must be a JSON object. Nothing was run.");
    if (tool) return callTool(scene, call);
    found = await toolbox.search(args);
    return textResult(
      found.length > 0 ? `Loaded: ${found.join(", ")}.` : "No tool matches. Try other words.",
    );
  }
  const result = await run().catch((error): JsonObject => {
    const { detail, code } = toProblem(error, parts.log, scene.caller.requestId);
    return failedResult({ message: detail, kind: code });
  });
  await tell({ type: "result", id, result });
  const output = cut(textOf(result), parts.settings.chat.maxResultCharacters);
  return { ...call, arguments: args ? wish.arguments : {}, output, isError: result.isError === true, found };
}

/** From the model's own text where there is any, since its client rounds long numbers. */
function argumentsOf({ arguments: parsed, argumentsText }: ToolCall): JsonObject | undefined {
  try {
    const exact = parsePayload(argumentsText || JSON.stringify(parsed));
    return isObject(exact) && isObject(parsed) ? exact : undefined;
  } catch {
    return undefined;
  }
}

function callTool(scene: Scene, call: Omit<CompletedCall, "output" | "isError">): Promise<JsonObject> {
  const { parts, toolbox, tell, principal, view, caller: turn } = scene;
  turn.signal.throwIfAborted();
  // An unprefixed name can pass to another server while the model speaks.
  const now = view.catalog.tools.get(call.name);
  if (now && (now.server.name !== call.server || now.definition.name !== call.originalName)) {
    throw new Failure("conflict", `"${call.name}" now names another tool. Nothing was run.`);
  }
  toolbox.noteCall(call.name);
  // A call that times out must not end the turn.
  const own = new AbortController();
  let isTelling = false;
  const caller: Request["caller"] = {
    ...turn,
    signal: AbortSignal.any([turn.signal, own.signal]),
    abort: (reason) => own.abort(reason),
    notify({ method, params }) {
      const message = stringOf(objectOf(params).message);
      // Progress is dropped for a reader who has not yet taken the last.
      if (method !== "notifications/progress" || !message || isTelling) return;
      isTelling = true;
      void tell({ type: "progress", id: call.id, message }).then(() => {
        isTelling = false;
      });
    },
  };
  const params = { name: call.name, arguments: call.arguments, _meta: { progressToken: call.id } };
  return runCall(parts, { principal, view, method: "tools/call", params, caller });
}

function textOf(result: JsonObject): string {
  const { structuredContent } = result;
  return (
    textsIn(result).join("\n") ||
    (structuredContent === undefined ? "(no output)" : stringifyJson(structuredContent))
  );
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = truncate(text, limit);
  return `${kept}\n[${text.length - kept.length} more characters were cut.]`;
}
