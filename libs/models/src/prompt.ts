import type { ModelMessage, ToolCallPart, ToolResultPart } from "ai";
import { functionNameOf, NATIVE_SEARCH, namespaceOf, namespacesOf } from "./native-search.ts";
import type { CompletedCall, Message, ToolSet } from "./transcript.ts";

/**
 * The conversation as this step's model is sent it. It is made anew for each request and no provider
 * is asked to store it, so a tool that has left the tool set leaves no definition behind.
 */
export function promptOf(messages: Message[], toolSet: ToolSet): ModelMessage[] {
  const hasTools = toolSet.search !== undefined || toolSet.alwaysLoaded.length > 0;
  return messages.flatMap((message): ModelMessage[] => {
    if (message.role === "user") return [{ role: "user", content: message.text }];
    const { text, calls } = message;
    if (!hasTools || calls.length === 0) {
      const content = [text, ...calls.map(callAsText)].filter(Boolean).join("\n\n");
      return content.trim() ? [{ role: "assistant", content }] : [];
    }
    const parts = calls.map((call) => partsOf(call, toolSet));
    const textParts = text.trim() ? [{ type: "text" as const, text }] : [];
    return [
      { role: "assistant", content: [...textParts, ...parts.map(([call]) => call)] },
      { role: "tool", content: parts.map(([, result]) => result) },
    ];
  });
}

function partsOf(call: CompletedCall, toolSet: ToolSet): [ToolCallPart, ToolResultPart] {
  const { server, originalName, found } = call;
  const toolCallId = `call_${call.id}`;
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
