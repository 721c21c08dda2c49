import { randomBytes } from "node:crypto";
import {
  Failure,
  isFailure,
  isObject,
  type JsonObject,
  memoryBudget,
  objectOf,
  parsePayload,
  RawJson,
  stringifyJson,
  stringOf,
  truncate,
} from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { type Caller, failedResult, Meta, textResult, textsIn } from "@toolyard/mcp";
import type { CompletedCall, ToolCall } from "@toolyard/models";
import type { Logger } from "@toolyard/telemetry";
import type { Call } from "../../core/calls/call.ts";
import { resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import type { ChatTools } from "./chat-tools.ts";
import type { EmitChatEvent } from "./events.ts";

/** The most bytes with which JSON spells a character. */
const LONGEST_ESCAPE = 6;

export interface TurnContext extends Pick<Call, "principal" | "view" | "caller"> {
  tools: ChatTools;
  emit: EmitChatEvent;
  runCall: RunCall;
  views: Views;
  settings: Settings;
  log: Logger;
}

/** Runs a call that the model asked for. An error becomes the call's result, for the model to read. */
export async function runToolCall(context: TurnContext, toolCall: ToolCall): Promise<CompletedCall> {
  const { tools, emit, settings, log } = context;
  const { tool, requestedName, isSearch } = toolCall;
  const id = randomBytes(12).toString("hex");
  const args = argumentsOf(toolCall);
  const call = {
    id,
    name: tool?.name ?? requestedName.slice(0, 200),
    server: tool?.server,
    originalName: tool?.originalName,
    arguments: args ?? {},
  };
  await emit({ type: "call", ...call });

  const memory = memoryBudget.allocate(context.principal.person);
  let found: string[] | undefined;
  async function run(): Promise<JsonObject> {
    if (!tool && !isSearch)
      throw new Failure("not_found", `"${call.name}" is not a tool that you have loaded. Nothing was run.`);
    if (!args) throw new Failure("invalid", "The arguments must be a JSON object. Nothing was run.");
    if (tool) return callTool({ ...context, caller: { ...context.caller, memory } }, call);
    found = await tools.search(args);
    return textResult(
      found.length > 0 ? `Loaded: ${found.join(", ")}.` : "No tool matches. Try other words.",
    );
  }
  const result = await run().catch((error): JsonObject => {
    const { detail, code } = toProblem(error, log, context.caller.requestId);
    return failedResult({ message: detail, kind: code });
  });
  await emit({ type: "result", id, result }).finally(() => memory.release());
  const output = outputOf(result, settings.chat.maxResultCharacters);
  const isError = result.isError === true;
  return { ...call, arguments: args ? toolCall.arguments : {}, output, isError, found };
}

/** Parses the model's own text where there is any, since the model's client library rounds long numbers. */
function argumentsOf({ arguments: parsed, argumentsText }: ToolCall): JsonObject | undefined {
  try {
    const exact = parsePayload(argumentsText || JSON.stringify(parsed));
    return isObject(exact) && isObject(parsed) ? exact : undefined;
  } catch {
    return undefined;
  }
}

async function callTool(
  context: TurnContext,
  call: Omit<CompletedCall, "output" | "isError">,
): Promise<JsonObject> {
  const { runCall, tools, emit, principal, view, caller: turn } = context;
  turn.signal.throwIfAborted();
  // An unprefixed name can pass to another server while the model is answering.
  const now = view.catalog.tools.get(call.name);
  if (now && (now.server.name !== call.server || now.definition.name !== call.originalName)) {
    throw new Failure("conflict", `"${call.name}" now names another tool. Nothing was run.`);
  }
  tools.markCalled(call.name);
  // A call that times out must not end the turn.
  const own = new AbortController();
  let isSending = false;
  let awaitsApproval = false;
  const caller: Caller = {
    ...turn,
    signal: AbortSignal.any([turn.signal, own.signal]),
    abort: (reason) => own.abort(reason),
    notify({ method, params }) {
      const message = stringOf(params?.message);
      if (method !== "notifications/progress" || !message) return;
      const ours = objectOf(params?._meta)[Meta.waiting];
      const waiting = isObject(ours) ? { approval: stringOf(ours.approval) || undefined } : undefined;
      awaitsApproval = waiting?.approval !== undefined;
      // A tool's progress is dropped while the client has not yet read the last one.
      if (isSending && !waiting) return;
      isSending = true;
      void emit({ type: "progress", id: call.id, message, waiting }).then(() => {
        isSending = false;
      });
    },
  };
  const params = { name: call.name, arguments: call.arguments, _meta: { progressToken: call.id } };
  const request: Call = {
    principal,
    view,
    method: "tools/call",
    params,
    caller,
    isCallable: ({ name }) => tools.isSelected(name),
  };
  const outcome = await runCall(request);
  if (outcome.type !== "failed" || !isFailure(outcome.error, "cancelled")) return resultOrThrow(outcome);
  // A script may have made other calls before the one that waits.
  const effect =
    awaitsApproval && !request.isRunningHere
      ? "It had not been approved, and was not run."
      : "It may have had an effect.";
  throw new Failure("cancelled", `The call was stopped. ${effect}`);
}

/** The start of a result's text. Of a raw value only the start is read, and its other bytes count as characters. */
function outputOf(result: JsonObject, limit: number): string {
  let unread = 0;
  function startOf(value: unknown): unknown {
    if (!(value instanceof RawJson)) return value;
    const size = limit * LONGEST_ESCAPE + 2;
    unread += Math.max(0, value.bytes.length - size);
    return value.start(size);
  }
  const { structuredContent: structured } = result;
  const asJson = (): string =>
    structured instanceof RawJson ? String(startOf(structured)) : stringifyJson(structured);
  const text =
    textsIn(result, "", startOf).join("\n") || (structured === undefined ? "(no output)" : asJson());
  if (text.length <= limit && unread === 0) return text;
  const start = truncate(text, limit);
  return `${start}\n[${text.length - start.length + unread} more characters were cut.]`;
}
