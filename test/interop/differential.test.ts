import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { openWire, reference, toolyard } from "../e2e/harness.ts";
import { start } from "../support/processes.mjs";

// Some of the server's resources say when they were made.
const STOPPED_CLOCK = "--import=data:text/javascript,Date.prototype.toLocaleTimeString=()=>'noon'";
const { command, args: script } = reference("everything");
const args = [STOPPED_CLOCK, ...script];
const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: { listChanged: true } };

const ANSWERS = {
  "elicitation/create": { action: "accept", content: { name: "Ada", integer: 3 } },
  "sampling/createMessage": { role: "assistant", model: "none", content: { type: "text", text: "Hi" } },
  "roots/list": { roots: [{ uri: "file:///project", name: "Project" }] },
};

const CALLS = [
  ["echo", { message: "héllo\n😀" }],
  ["echo", { message: 7 }],
  ["get-sum", { a: 0.1, b: -2e21 }],
  ["get-annotated-message", { messageType: "error", includeImage: true }],
  ["get-tiny-image", {}],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-links", { count: 4 }],
  ["get-resource-reference", { resourceType: "Blob", resourceId: 2 }],
  ["gzip-file-as-resource", { name: "a.gz", data: "data:text/plain,hello" }],
  ["trigger-long-running-operation", { duration: 0.3, steps: 3 }],
  ["trigger-elicitation-request", {}],
  ["trigger-url-elicitation", { url: "https://example.com/sign-in", elicitationId: "one" }],
  ["trigger-sampling-request", { prompt: "Say hi" }],
  ["get-roots-list", {}],
];
const PROMPTS = [
  ["simple-prompt"],
  ["args-prompt", { city: "Oslo" }],
  ["args-prompt", {}],
  ["resource-prompt", { resourceType: "Text", resourceId: "1" }],
];
const TEMPLATE = "demo://resource/dynamic/text/{resourceId}";

/** The server on a pipe, with what `startConversation` needs of `openWire`. */
async function openDirect() {
  const server = start(command, args);
  onTestFinished(() => server.stop("SIGKILL"));
  const post = (message) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const lines = createInterface({ input: server.child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  async function request(method, params, { onMessage = (message) => answer(post, message) } = {}) {
    post({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.method === undefined) return message;
      await onMessage(message);
    }
  }
  const clientInfo = { name: "test", version: "1" };
  const initialized = await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities,
    clientInfo,
  });
  post({ method: "notifications/initialized" });
  await request("ping");
  return { post, request, initializeResult: initialized.result };
}

function answer(post, { id, method }) {
  return id !== undefined && post({ id, result: ANSWERS[method] });
}

/** Every reply, with the progress and the questions that came ahead of it. Ids and `prefix` are left out. */
async function startConversation({ post, request }, prefix = "") {
  const transcript = [];
  async function send(method, params) {
    const ahead = [];
    async function onMessage(message) {
      // When a server reads the roots, logs or announces its lists is a matter of timing.
      if (/progress|elicitation|sampling/.test(message.method)) ahead.push([message.method, message.params]);
      await answer(post, message);
    }
    const { result, error } = await request(method, params, { onMessage });
    for (const entry of result?.tools ?? result?.prompts ?? []) entry.name = entry.name.slice(prefix.length);
    transcript.push({ method, ahead, result, error });
    return result;
  }

  await send("tools/list");
  await send("prompts/list");
  await send("resources/templates/list");
  const uris = (await send("resources/list")).resources.map(({ uri }) => uri);
  for (const [name, args] of CALLS) {
    const result = await send("tools/call", {
      name: prefix + name,
      arguments: args,
      _meta: { progressToken: name },
    });
    uris.push(...result.content.flatMap((part) => part.uri ?? part.resource?.uri ?? []));
  }
  for (const uri of [...uris, TEMPLATE.replace("{resourceId}", "nonsense")])
    await send("resources/read", { uri });
  for (const [name, args] of PROMPTS) await send("prompts/get", { name: prefix + name, arguments: args });
  await send("completion/complete", {
    ref: { type: "ref/prompt", name: `${prefix}completable-prompt` },
    argument: { name: "name", value: "" },
    context: { arguments: { department: "Sales" } },
  });
  await send("completion/complete", {
    ref: { type: "ref/resource", uri: TEMPLATE },
    argument: { name: "resourceId", value: "3" },
  });
  await send("logging/setLevel", { level: "error" });
  await send("resources/subscribe", { uri: uris[0] });
  await send("resources/unsubscribe", { uri: uris[0] });
  await send("ping");
  return transcript;
}

test.each([
  ["/mcp", "everything__"],
  ["/mcp/servers/everything", ""],
])("the reference server replies on %s as it does on a pipe", async (route, prefix) => {
  const everything = { command, args, isolation: "session", sampling: true, roots: true };
  const { url } = await toolyard({ servers: { everything } });
  const [direct, relayed] = [await openDirect(), await openWire("legacy", url + route, { capabilities })];

  const expected = await startConversation(direct);
  // Through Toolyard, a client can call this tool without asking for a task.
  expected[0].result.tools.find(({ name }) => name === "simulate-research-query").execution.taskSupport =
    "optional";

  expect(await startConversation(relayed, prefix)).toEqual(expected);
  expect(relayed.initializeResult.instructions).toContain(direct.initializeResult.instructions.trim());
  // Three of the requests are wrong on purpose. Two equal refusals of any other would prove nothing.
  expect(expected.filter(({ result, error }) => error || result.isError)).toHaveLength(3);
  expect(expected.flatMap(({ ahead }) => ahead)).toHaveLength(6);
});
