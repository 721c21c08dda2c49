import type { AssistantContent, ModelMessage, ToolCallPart, ToolResultPart } from "ai";
import { functionNameOf, NATIVE_SEARCH, namespaceOf, namespacesOf } from "./native-search.ts";
import type { AssistantMessage, CompletedCall, Message, ReplayPart, ToolSet } from "./transcript.ts";

type AssistantPart = Exclude<AssistantContent, string>[number];

/**
 * The conversation as this step's model is sent it. It is made anew for each request and no provider
 * is asked to store it, so a tool that has left the tool set leaves no definition behind.
 */
export function promptOf(messages: Message[], toolSet: ToolSet): ModelMessage[] {
  const hasTools = toolSet.search !== undefined || toolSet.alwaysLoaded.length > 0;
  const usedIds = new Set<string>();
  return messages.flatMap((message): ModelMessage[] => {
    if (message.role === "user") return [{ role: "user", content: message.text }];
    const { text, calls, replay } = message;
    if (calls.length === 0 && !text.trim()) return [];
    const providerOptions = replay?.fields && { openaiCompatible: replay.fields };
    if (!hasTools && calls.length > 0) {
      const content = [text, ...calls.map(callAsText)].filter(Boolean).join("\n\n");
      return [{ role: "assistant", content, providerOptions }];
    }
    const { content, results } = contentOf(message, toolSet, usedIds);
    const reply: ModelMessage = { role: "assistant", content, providerOptions };
    return results.length > 0 ? [reply, { role: "tool", content: results }] : [reply];
  });
}

function contentOf(
  { text, calls, replay }: AssistantMessage,
  toolSet: ToolSet,
  usedIds: Set<string>,
): { content: AssistantPart[]; results: ToolResultPart[] } {
  const plain: ReplayPart[] = [
    { type: "text", length: text.length },
    ...calls.map(() => ({ type: "call" as const, id: "" })),
  ];
  const content: AssistantPart[] = [];
  const results: ToolResultPart[] = [];
  let offset = 0;
  for (const part of replay?.parts.length ? replay.parts : plain) {
    const providerOptions = part.options;
    if (part.type === "reasoning") content.push({ type: "reasoning", text: part.text, providerOptions });
    if (part.type === "text") {
      const piece = text.slice(offset, offset + part.length);
      offset += part.length;
      if (piece.trim()) content.push({ type: "text", text: piece, providerOptions });
    }
    // A turn that was cancelled has not made all of its calls.
    const call = calls[results.length];
    if (part.type !== "call" || !call) continue;
    // A signature may refer to the provider's id, but some providers number each reply's calls from the start.
    const id = part.id && !usedIds.has(part.id) ? part.id : `call_${call.id}`;
    usedIds.add(id);
    const [request, result] = partsOf(call, id, toolSet);
    content.push({ ...request, providerOptions: { ...providerOptions, ...request.providerOptions } });
    results.push(result);
  }
  // Reasoning is refused without the text or call that it led to.
  return {
    content: content.slice(0, content.findLastIndex(({ type }) => type !== "reasoning") + 1),
    results,
  };
}

function partsOf(call: CompletedCall, toolCallId: string, toolSet: ToolSet): [ToolCallPart, ToolResultPart] {
  const { server, originalName, found } = call;
  const isNative = toolSet.search?.isNative;
  if (isNative && found) {
    const available = [...toolSet.alwaysLoaded, ...toolSet.loaded];
    const tools = found.flatMap((name) => available.find((tool) => tool.name === name) ?? []);
    const named = { toolCallId, toolName: NATIVE_SEARCH };
    const input = { arguments: call.arguments, call_id: toolCallId };
    const output = { type: "json" as const, value: { tools: namespacesOf(tools, toolSet) } };
    return [
      { type: "tool-call", ...named, input, providerOptions: { openai: { itemId: `tsc_${call.id}` } } },
      { type: "tool-result", ...named, output },
    ];
  }
  const isAlwaysLoaded = toolSet.alwaysLoaded.some(({ name }) => name === call.name);
  const isGrouped = isNative && !isAlwaysLoaded && server !== undefined && originalName !== undefined;
  const named = { toolCallId, toolName: functionNameOf(isGrouped ? originalName : call.name) };
  const providerOptions = isGrouped ? { openai: { namespace: namespaceOf(server) } } : undefined;
  const output = { type: call.isError ? "error-text" : "text", value: call.output } as const;
  return [
    { type: "tool-call", ...named, input: call.arguments, providerOptions },
    { type: "tool-result", ...named, output },
  ];
}

/** Some providers refuse earlier tool calls in a request that has no tools, so those are written as text. */
function callAsText({ name, arguments: args, output }: CompletedCall): string {
  return `[I called ${name} with ${JSON.stringify(args)}. It returned: ${output}]`;
}
