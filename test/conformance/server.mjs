import { setTimeout as sleep } from "node:timers/promises";
import { elicit, listRoots, sample } from "../fixtures/either-era/questions.mjs";
import { text } from "../fixtures/stdio.mjs";

// The server that the suite's scenarios describe.

const bytes = (content) => Buffer.from(content).toString("base64");
const image = { type: "image", mimeType: "image/png", data: bytes("not much of a picture") };
const textBlock = (content) => ({ type: "text", text: content });
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded." },
});
const promptOf = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });
const requiredArguments = (...names) => names.map((name) => ({ name, required: true }));

const returning = (...content) => ({ run: () => ({ content }) });
const asking = (questions) => ({ run: async (_args, call) => text(await call.ask(questions)) });

const name = elicit("Your name?", { name: { type: "string" } });

const choices = ["a", "b"];
const titled = choices.map((choice) => ({ const: choice, title: choice.toUpperCase() }));

const contentTools = {
  test_simple_text: returning(textBlock("Text.")),
  test_image_content: returning(image),
  test_audio_content: returning({ type: "audio", mimeType: "audio/wav", data: bytes("silence") }),
  test_embedded_resource: returning(embedded("test://embedded-resource")),
  test_multiple_content_types: returning(
    textBlock("Text."),
    image,
    embedded("test://mixed-content-resource"),
  ),
  test_error_handling: { run: () => ({ ...text("This tool always fails."), isError: true }) },
  /** It outlasts the second after which Toolyard makes a call resumable. */
  test_reconnection: { run: () => sleep(2000).then(() => text("Done.")) },
  test_header: {
    inputSchema: { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } },
    run: (args) => text(args),
  },
};

function inThreeSteps(step) {
  return {
    async run(_args, call) {
      for (const done of [0, 50, 100]) {
        await step(call, done);
        await sleep(50);
      }
      return text("Done.");
    },
  };
}

const notifyingTools = {
  test_tool_with_progress: inThreeSteps((call, done) => call.progress(done, 100)),
  test_tool_with_logging: inThreeSteps((call, done) => call.log("info", `${done}% done`)),
  test_logging_tool: { run: (_args, call) => call.log("info", "Working.").then(() => text("Done.")) },
};

/** The tools that the 2025-11-25 suite calls. */
const legacyAskingTools = {
  test_sampling: { run: async ({ prompt }, call) => text(await call.ask({ reply: sample(prompt) })) },
  test_elicitation: { run: async ({ message }, call) => text(await call.ask({ reply: elicit(message) })) },
  test_elicitation_sep1034_defaults: asking({
    reply: elicit("Defaults", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  }),
  test_elicitation_sep1330_enums: asking({
    reply: elicit("Choices", {
      untitledSingle: { type: "string", enum: choices },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: choices, enumNames: ["A", "B"] },
      untitledMulti: { type: "array", items: { type: "string", enum: choices } },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  }),
};

const askingTools = {
  test_missing_capability: asking({ reply: sample("Hello") }),
  test_streaming_elicitation: asking({ user_name: name }),
  test_input_required_result_elicitation: asking({ user_name: name }),
  test_input_required_result_tampered_state: asking({ user_name: name }),
  test_input_required_result_sampling: asking({ capital_question: sample("What is the capital of France?") }),
  test_input_required_result_list_roots: asking({ client_roots: listRoots }),
  test_input_required_result_multiple_inputs: asking({
    user_name: name,
    greeting: sample("Greet me"),
    client_roots: listRoots,
  }),
  test_input_required_result_request_state: {
    async run(_args, call) {
      await call.ask({ confirm: elicit("Sure?", { ok: { type: "boolean" } }) });
      return text("state-ok");
    },
  },
  test_input_required_result_multi_round: {
    async run(_args, call) {
      const first = await call.ask({ step1: name });
      return text([first, await call.ask({ step2: elicit("A colour?", { color: { type: "string" } }) })]);
    },
  },
  test_input_required_result_capabilities: {
    async run(_args, call) {
      const { sampling, elicitation } = call.capabilities;
      const questions = { ...(sampling && { greeting: sample("Greet me") }), ...(elicitation && { name }) };
      return text(await call.ask(questions));
    },
  },
};

const fixedPrompts = {
  test_simple_prompt: { run: () => promptOf(textBlock("A prompt.")) },
  test_prompt_with_image: { run: () => promptOf(image, textBlock("Describe it.")) },
  test_prompt_with_arguments: {
    arguments: requiredArguments("arg1", "arg2"),
    run: ({ arg1, arg2 }) => promptOf(textBlock(`${arg1} and ${arg2}`)),
  },
  test_prompt_with_embedded_resource: {
    arguments: requiredArguments("resourceUri"),
    run: ({ resourceUri }) => promptOf(embedded(resourceUri), textBlock("Summarise it.")),
  },
  test_input_required_result_prompt: {
    async run(_args, call) {
      const question = elicit("About what?", { context: { type: "string" } });
      return promptOf(textBlock(JSON.stringify(await call.ask({ user_context: question }))));
    },
  },
};

const readText = (uri) => ({ contents: [{ uri, mimeType: "text/plain", text: `This is ${uri}.` }] });

/** As in servers that gained the modern era later, these tools send requests that only the legacy era has. */
function inLegacyEraOnly(tools) {
  const restricted = ([name, { run }]) => [
    name,
    {
      run: (args, call) =>
        call.era === "legacy" ? run(args, call) : { ...text(`${name} needs the legacy era.`), isError: true },
    },
  ];
  return Object.fromEntries(Object.entries(tools).map(restricted));
}

export function defineServer(era) {
  const legacyTools = era === "both" ? inLegacyEraOnly(legacyAskingTools) : legacyAskingTools;
  const lists = {
    tools: { ...contentTools, ...notifyingTools, ...legacyTools, ...askingTools },
    prompts: { ...fixedPrompts },
  };
  const addsTo = (kind, entry) => ({
    async run(_args, call) {
      lists[kind][`added_${Object.keys(lists[kind]).length}`] = entry;
      await call.changed(kind);
      return text("Added.");
    },
  });
  lists.tools.test_trigger_tool_change = addsTo("tools", contentTools.test_simple_text);
  lists.tools.test_trigger_prompt_change = addsTo("prompts", fixedPrompts.test_simple_prompt);
  return {
    ...lists,
    resources: {
      "test://static-text": { read: readText },
      "test://watched-resource": { read: readText },
      "test://static-binary": {
        read: (uri) => ({ contents: [{ uri, mimeType: image.mimeType, blob: image.data }] }),
      },
    },
    templates: { "test://template/{id}/data": { read: readText } },
    complete: () => ["paris", "park"],
  };
}
