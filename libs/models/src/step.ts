import { openai } from "@ai-sdk/openai";
import { jsonSchema, type LanguageModel, type ToolSet as SdkTools, streamText, type TypedToolCall } from "ai";
import { type Model, NO_STORAGE } from "./models.ts";
import { functionNameOf, NATIVE_SEARCH, namespaceOf } from "./native-search.ts";
import { promptOf } from "./prompt.ts";
import { type Recovery, recoveryFrom, withReplaysFor } from "./replay.ts";
import { ReplayRecorder } from "./replay-recorder.ts";
import type { Message, Replay, ToolCall, ToolSet } from "./transcript.ts";

export interface Step {
  instructions?: string;
  messages: Message[];
  toolSet: ToolSet;
  signal: AbortSignal;
  onText(text: string): unknown;
}

export interface StepResult {
  toolCalls: ToolCall[];
  replay?: Replay;
  /** Whether the model ran out of tokens, or was stopped by a filter. */
  isCutShort: boolean;
  inputTokens: number;
  outputTokens: number;
}

/** Gets one reply from a model. It runs no tool. */
export function takeStep(model: Model<LanguageModel>, step: Step): Promise<StepResult> {
  return request(model, step).catch((error) => {
    const recovery = recoveryFrom(error, withReplaysFor(model.name, step.messages));
    if (!recovery) throw error;
    return request(model, step, recovery);
  });
}

async function request(
  { name, client }: Model<LanguageModel>,
  step: Step,
  recovery?: Recovery,
): Promise<StepResult> {
  const { instructions, messages, toolSet, signal, onText } = step;
  const { fullStream } = streamText({
    model: client,
    system: instructions,
    messages: promptOf(withReplaysFor(name, messages, recovery), toolSet),
    tools: toolsOf(toolSet),
    providerOptions: NO_STORAGE,
    includeRawChunks: true,
    abortSignal: signal,
    // The stream reports the error too, and the default handler would print it with the key in it.
    onError() {},
  });
  const toolCalls: ToolCall[] = [];
  const texts = new Map<string, string>();
  const recorder = new ReplayRecorder();
  for await (const part of fullStream) {
    recorder.add(part);
    if (part.type === "text-delta") await onText(part.text);
    else if (part.type === "tool-input-start") texts.set(part.id, "");
    else if (part.type === "tool-input-delta") texts.set(part.id, (texts.get(part.id) ?? "") + part.delta);
    else if (part.type === "tool-call")
      toolCalls.push({ ...toolCallOf(part, toolSet), argumentsText: texts.get(part.toolCallId) });
    else if (part.type === "error") throw part.error;
    else if (part.type === "finish") {
      if (part.finishReason === "error" || (part.finishReason === "other" && !part.rawFinishReason)) break;
      const { inputTokens = 0, outputTokens = 0 } = part.totalUsage;
      const isCutShort = part.finishReason === "length" || part.finishReason === "content-filter";
      const replay = recorder.replayOf(name, recovery === "drop");
      return { toolCalls, replay, isCutShort, inputTokens, outputTokens };
    }
  }
  throw new Error("its reply broke off");
}

function toolsOf({ alwaysLoaded, loaded, search }: ToolSet): SdkTools {
  const functions = search?.isNative
    ? alwaysLoaded
    : [...(search ? [search] : []), ...alwaysLoaded, ...loaded];
  const tools: SdkTools = Object.fromEntries(
    functions.map(({ name, description, inputSchema }) => [
      functionNameOf(name),
      // Strict mode takes only some schemas, and makes every argument required.
      { description, inputSchema: jsonSchema(inputSchema), strict: false },
    ]),
  );
  if (!search?.isNative) return tools;
  const { description, inputSchema: parameters } = search;
  const nativeSearch = openai.tools.toolSearch({ execution: "client", description, parameters });
  return { [NATIVE_SEARCH]: nativeSearch as SdkTools[string], ...tools };
}

/** The SDK does not know the tools that a native search loaded, so the call is matched to a tool here. */
function toolCallOf(part: TypedToolCall<SdkTools>, toolSet: ToolSet): ToolCall {
  const { toolName, input, providerMetadata } = part;
  const { alwaysLoaded, loaded, search } = toolSet;
  if (search?.isNative && toolName === NATIVE_SEARCH) {
    return { requestedName: search.name, arguments: input?.arguments ?? {}, isSearch: true };
  }
  const given = { requestedName: toolName, arguments: input === "" ? {} : input };
  const namespace = providerMetadata?.openai?.namespace;
  if (search?.isNative && typeof namespace === "string") {
    const tool = [...alwaysLoaded, ...loaded].find(
      ({ server, originalName }) =>
        namespaceOf(server) === namespace && functionNameOf(originalName) === toolName,
    );
    return { ...given, requestedName: `${namespace}.${toolName}`, tool };
  }
  if (search && !search.isNative && toolName === search.name) return { ...given, isSearch: true };
  const functions = search?.isNative ? alwaysLoaded : [...alwaysLoaded, ...loaded];
  return { ...given, tool: functions.find(({ name }) => functionNameOf(name) === toolName) };
}
