import { expect, test } from "vitest";
import { call, KEY, nativeSearch } from "../fixtures/chat-models/serve.mjs";
import { chatting } from "./chat-harness.ts";
import { fixture } from "./harness.ts";

const plain = fixture("plain", { isolation: "shared" });
const calls = [call("plain__echo", { a: 1 }), call("plain__echo", { b: 2 })];
const count = (body, text) => JSON.stringify(body).split(text).length - 1;

test("a model gets its own reasoning back after a call and from a stored chat, and no other model does", async () => {
  const { say, models } = await chatting({ plain }, {}, { reasons: true });
  const reasoning = [
    ["gemini", '"thought_signature":"sealed"', 1],
    ["deepseek", '"reasoning_content":"Let me see."', 2],
    ["router", '"text":"Let me see.","signature":"sealed"', 2],
    ["opus", '"thinking":"Let me see."', 2],
    ["opus", '{"type":"redacted_thinking","data":"sealed"}', 2],
    ["reasoner", '"encrypted_content":"sealed"', 2],
    ["reasoner", '"phase":"final_answer"', 1],
  ];
  for (const [model, text, times] of reasoning) {
    const { conversation, asked, ...answer } = await say({ model }, [calls, "Done."]);
    expect(answer, model).toMatchObject({ stop: "answered", text: "Done." });
    expect(JSON.stringify(answer)).not.toMatch(/sealed|Let me/);

    const [stored] = (await say({ conversation }, ["Again."])).asked;
    expect(count(stored.body, text), `${model} is sent ${text}`).toBe(times);
    const [moved] = (await say({ conversation, model: "local" }, ["Hello."])).asked;
    expect(JSON.stringify(moved.body)).not.toMatch(/sealed|Let me|reasoning/);
  }
  expect(models.refused).toEqual([]);

  // DeepSeek wants the field even where it did not write the message.
  const { conversation } = await say({ model: "claude" }, [calls, "Done."]);
  const moved = await say({ conversation, model: "deepseek" }, [calls, calls, "Done."]);
  expect([moved.stop, models.refused.length]).toEqual(["answered", 1]);
});

test("thinking that new tools or instructions have made invalid is left out from then on", async () => {
  const { say, models } = await chatting(
    { plain },
    { tool_discovery: { mode: "deferred" } },
    { reasons: true },
  );
  const query = { query: "echo", limit: 1 };
  const { conversation, stop, asked } = await say({ model: "opus" }, [
    [call("tool_search", query)],
    calls,
    "Done.",
  ]);
  const thoughts = ({ body }) => count(body, '"type":"thinking"');
  expect([stop, asked.map(thoughts), models.refused.length]).toEqual(["answered", [0, 0, 1], 1]);

  const same = await say({ conversation }, ["Again."]);
  expect([same.asked.map(thoughts), models.refused.length]).toEqual([[2], 1]);
  const changed = await say({ conversation, instructions: "Be brief." }, ["Yes."]);
  expect([changed.text, changed.asked.map(thoughts)]).toEqual(["Yes.", [0]]);

  const native = await say({ model: "reasoner" }, [
    [nativeSearch(query)],
    [call("echo", {}, "plain")],
    "Done.",
  ]);
  expect(native.asked[2].body.input.slice(1).map(({ type }) => type)).toEqual([
    ...["reasoning", "tool_search_call", "tool_search_output"],
    ...["reasoning", "function_call", "function_call_output"],
  ]);
});

test("a provider's reason is shown, whatever the shape of its error", async () => {
  const { say } = await chatting({});
  const gemini = [{ error: { code: 400, message: `Bad key ${KEY}`, status: "INVALID_ARGUMENT" } }];
  const routed = {
    error: { message: "Provider returned error", metadata: { raw: '{"message":"Too long"}' } },
  };
  for (const [status, body, reason] of [
    [400, gemini, /HTTP 400: Bad key \*+$/],
    [429, [{ error: { message: "Quota exceeded" } }], /HTTP 429: Quota exceeded$/],
    [400, routed, /Provider returned error: Too long$/],
    [404, { error: "No such model" }, /HTTP 404: No such model$/],
    [400, { object: "error", message: "Too many tools" }, /HTTP 400: Too many tools$/],
    [422, { detail: [{ msg: "Field required" }] }, /HTTP 422: Field required$/],
    [404, "404 page not found", /HTTP 404: 404 page not found$/],
    [403, "<html><body>Blocked</body></html>", /HTTP 403: Forbidden$/],
  ]) {
    const replies = Array(status === 429 ? 3 : 1).fill({ status, body });
    expect((await say({ model: "local" }, replies)).detail).toMatch(reason);
  }
});

test("a tool with alternatives at the top of its schema, or with a long name, can be offered to every provider, and called", async () => {
  const { say } = await chatting({ shapes: fixture("alternatives") }, { tool_names: { max_length: 128 } });
  for (const model of ["claude", "older", "local"]) {
    const { asked } = await say({ model }, [[call("shapes__oneOf", { id: 7 })], "Done."]);
    expect([asked[0].tools.length, asked[1].outputs]).toEqual([5, ['{"id":7}']]);
    const [first] = asked[0].body.tools;
    const { description, parameters, input_schema = parameters } = first.function ?? first;
    expect(input_schema.properties).toEqual({ id: { type: "integer" }, path: { type: "string" } });
    expect(description).toMatch(/must match this JSON Schema: .*Of"/);
    const alias = asked[0].tools.find((name) => name.startsWith("shapes__z"));
    expect((await say({ model }, [[call(alias)], "Done."])).asked[1].outputs).toEqual(["{}"]);
  }
});
