import type { ModelMessage, ToolCallPart, ToolResultPart } from "ai";
import { functionNameOf, NATIVE_SEARCH, namespaceOf, namespacesOf } from "./native-search.ts";
import type { CompletedCall, Message, ToolSet } from "./transcript.ts";

/**
 * The conversation as this step's model is sent it. It is made anew for each request and no provider
 * is asked to store it, so a tool that has left the offer leaves no definition behind.
 */
export function promptOf(messages: Message[], offer: ToolSet): ModelMessage[] {
  const hasTools = offer.search !== undefined || offer.standing.length > 0;
  return messages.flatMap((message): ModelMessage[] => {
    if (message.role === "user") return [{ role: "user", content: message.text }];
    const { text, calls } = message;
    if (!hasTools || calls.length === 0) {
      const content = [text, ...calls.map(retold)].filter(Boolean).join("\n\n");
      return content.trim() ? [{ role: "assistant", content }] : [];
    }
    const parts = calls.map((call) => partsOf(call, offer));
    const said = text.trim() ? [{ type: "text" as const, text }] : [];
    return [
      { role: "assistant", content: [...said, ...parts.map(([call]) => call)] },
      { role: "tool", content: parts.map(([, result]) => result) },
    ];
  });
}

function partsOf(call: CompletedCall, offer: ToolSet): [ToolCallPart, ToolResultPart] {
  const { server, originalName, found } = call;
  const toolCallId = `call_${call.id}`;
  const isNative = offer.search?.isNative;
  if (isNative && found) {
    const offered = [...offer.standing, ...offer.loaded];
    const tools = found.flatMap((name) => offered.find((tool) => tool.name === name) ?? []);
    const named = { toolCallId, toolName: NATIVE_SEARCH };
    const input = { arguments: call.arguments, call_id: toolCallId };
    return [
      { type: "tool-call", ...named, input, providerOptions: { openai: { itemId: `tsc_${call.id}` } } },
      {
        type: "tool-result",
        ...named,
        output: { type: "json", value: { tools: namespacesOf(tools, offer) } },
      },
    ];
  }
  const isStanding = offer.standing.some(({ name }) => name === call.name);
  const isGrouped = isNative && !isStanding && server !== undefined && originalName !== undefined;
  const named = { toolCallId, toolName: functionNameOf(isGrouped ? originalName : call.name) };
  const providerOptions = isGrouped ? { openai: { namespace: namespaceOf(server) } } : undefined;
  return [
    { type: "tool-call", ...named, input: call.arguments, providerOptions },
    {
      type: "tool-result",
      ...named,
      output: { type: call.isError ? "error-text" : "text", value: call.output },
    },
  ];
}

/** For a request with no tools, in which some providers refuse earlier calls. */
function retold({ name, arguments: args, output }: CompletedCall): string {
  return `[I called ${name} with ${JSON.stringify(args)}. It returned: ${output}]`;
}
