// The four model APIs that the clients speak, as far as one tool call or one line of text needs.
// Each says which requests are turns of the chat, what the last tool gave, and how a reply is streamed.

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
const unnamed = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);

export const MESSAGES = {
  toolsIn: (request) => request.tools ?? [],
  resultIn: ({ messages }, id) =>
    messages.flatMap(({ content }) => content).find(({ tool_use_id }) => tool_use_id === id),
  events: ({ id, name, args, text }) =>
    named([
      {
        type: "message_start",
        message: {
          id: `msg_${id}`,
          type: "message",
          role: "assistant",
          model: "m",
          content: [],
          usage: { input_tokens: 1, output_tokens: 1 },
        },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: name ? { type: "tool_use", id, name, input: {} } : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: name
          ? { type: "input_json_delta", partial_json: JSON.stringify(args) }
          : { type: "text_delta", text },
      },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: name ? "tool_use" : "end_turn" },
        usage: { output_tokens: 1 },
      },
      { type: "message_stop" },
    ]),
};

/** Codex gives its model one tool that runs JavaScript, in which the others are functions. */
export const RESPONSES = {
  toolsIn: ({ tools, input = [] }) => tools ?? input.flatMap((item) => item.tools ?? []),
  resultIn: ({ input }, id) => input.find(({ call_id, output }) => call_id === id && output),
  events({ id, name, args, text, script }) {
    const input =
      script ??
      `// @exec: {"yield_time_ms": 3600000}
const result = await tools.${name}(${JSON.stringify(args)});
for (const block of result.content) if (block.type === "image") image(block);
text(result);`;
    const item = text
      ? { type: "message", role: "assistant", id, content: [{ type: "output_text", text }] }
      : { type: "custom_tool_call", call_id: id, name: "exec", input };
    return named([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      {
        type: "response.completed",
        response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } },
      },
    ]);
  },
};

export const GENERATE_CONTENT = {
  toolsIn: ({ tools = [] }) => tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  resultIn: ({ contents }) => contents.slice(contents.findLastIndex(({ role }) => role === "model") + 1),
  events: ({ id, name, args, text }) =>
    unnamed([
      {
        candidates: [
          {
            content: { role: "model", parts: [name ? { functionCall: { id, name, args } } : { text }] },
            finishReason: "STOP",
          },
        ],
        usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
      },
    ]),
};

export const CHAT_COMPLETIONS = {
  toolsIn: ({ tools = [] }) => tools.map((tool) => tool.function),
  resultIn: ({ messages }) => messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1),
  events({ id, name, args, text }) {
    const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
    const delta = { role: "assistant", ...(name ? { tool_calls: [call] } : { content: text }) };
    const choices = [
      { index: 0, delta },
      { index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" },
    ];
    return [...unnamed(choices.map((choice) => ({ id, model: "m", choices: [choice] }))), "data: [DONE]\n\n"];
  },
};
