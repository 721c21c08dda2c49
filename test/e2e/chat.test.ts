import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, KEY, nativeSearch, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { chatting } from "./chat-harness.ts";
import { ADMIN_TOKEN, fixture, isAlive, reference, toolyard } from "./harness.ts";
import { member } from "./team-harness.ts";

const plain = fixture("plain", { isolation: "shared" });

test("each provider's client searches, loads, calls and answers, in portable and in native form", async () => {
  const received = scratch()("heard");
  const recorded = {
    ...plain,
    command: "sh",
    args: ["-c", 'tee -a "$0" | "$@"', received, plain.command, ...plain.args],
  };
  const servers = { all: { ...reference("everything"), isolation: "shared" }, web: recorded };
  const { running, say } = await chatting(servers, {
    tool_discovery: { mode: "deferred", max_active_tools: 2 },
  });
  const [query, sum] = [
    { query: "sum of two numbers", limit: 1 },
    { a: 20, b: 22 },
  ];
  const SUM = "The sum of 20 and 22 is 42.";

  let conversation = "";
  for (const model of ["local", "claude", "older"]) {
    const answer = await say({ model }, [
      [call("tool_search", query)],
      [call("all__get-sum", sum)],
      "It is 42.",
    ]);
    expect(answer).toMatchObject({
      stop: "answered",
      text: "It is 42.",
      usage: { inputTokens: 9, outputTokens: 6 },
    });
    expect(answer.calls[1]).toMatchObject({
      server: "all",
      originalName: "get-sum",
      arguments: sum,
      result: { content: [{ text: SUM }] },
    });
    expect(answer.asked.map(({ tools }) => tools.join())).toEqual([
      "tool_search,tool_script",
      "tool_search,tool_script,all__get-sum",
      "tool_search,tool_script,all__get-sum",
    ]);
    expect(answer.asked[2].outputs).toEqual(["Loaded: all__get-sum.", SUM]);
    ({ conversation } = answer);
  }

  const wrong = [
    call("all"),
    call("all", {}, "all"),
    call("echo", {}, "all"),
    call("get-sum", sum),
    call("all__get-sum", sum),
  ];
  const native = await say({ model: "newer" }, [
    [nativeSearch(query)],
    [...wrong, call("get-sum", sum, "all")],
    "It is 42.",
  ]);
  expect(native.asked[0].tools).toEqual(["<tool_search>", "tool_script"]);
  expect(native.asked[2].body.tools).toEqual(native.asked[0].body.tools);
  expect(native.asked[2].body.input.slice(0, 3)).toEqual(native.asked[1].body.input);
  const [[loaded], ...outputs] = native.asked[2].outputs;
  expect(loaded).toMatchObject({
    type: "namespace",
    name: "all",
    tools: [{ name: "get-sum", defer_loading: true }],
  });
  expect([loaded.description.length, loaded.description]).toEqual([
    1000,
    expect.stringContaining("Everything"),
  ]);
  expect(outputs).toEqual([...wrong.map(() => expect.stringContaining("Nothing was run")), SUM]);
  await expect
    .poll(async () => (await running.api("GET", "/audit?action=tools/call")).body.entries.length)
    .toBe(4);

  // The portable conversation moves to native search, where a search for two tools evicts the one it had.
  const moved = await say({ conversation, model: "newer" }, [
    [call("get-sum", sum, "all")],
    [nativeSearch({ server: "web", limit: 2 })],
    [call("get-sum", sum, "all")],
    "Done.",
  ]);
  expect(moved.asked[1].outputs).toMatchObject([[{ name: "all" }], SUM, SUM]);
  const [evicted, , , [web], refused] = moved.asked[3].outputs;
  expect([evicted, web.name, refused]).toEqual([
    [],
    expect.stringMatching(/^web_\w{8}$/),
    expect.stringContaining("Nothing was run"),
  ]);
  const aliased = await say({ conversation }, [[call("echo", { hi: 1 }, web.name)], "Done."]);
  expect(aliased.asked[1].outputs.at(-1)).toBe('{"hi":1}');

  const [back] = (await say({ conversation, model: "claude" }, ["Hello."])).asked;
  expect([back.tools, back.outputs.length]).toEqual([
    ["tool_search", "tool_script", "web__echo", "web__pid"],
    6,
  ]);
  for (const [model, reason] of [
    ["local", "Overloaded"],
    ["claude", "Overloaded"],
    ["older", "its reply broke off"],
  ]) {
    expect((await say({ model }, [{ broken: "Half an" }])).detail).toContain(`did not answer: ${reason}`);
    const big = `{"${model}":1234567890123456789}`;
    await say({ model, tools: { allow: ["web/echo"] } }, [
      [call("tool_search", { query: "echo" })],
      [call("web__echo", big)],
      "Done.",
    ]);
    await expect.poll(() => readFileSync(received, "utf8")).toContain(big);
  }
  const mistaken = await say({ model: "newer" }, [[nativeSearch({ limit: 0 })], "Sorry."]);
  expect(mistaken.asked[1].outputs).toEqual([expect.stringContaining("The arguments are not valid")]);
  const [bare] = (await say({ conversation, model: "bare" }, ["Hello."])).asked;
  expect([bare.tools, bare.outputs, JSON.stringify(bare.body)]).toEqual([
    [],
    [],
    expect.stringContaining(SUM),
  ]);

  const narrow = await say({ tools: { allow: ["all/*"], deny: ["all/get-sum"] } }, [
    [call("tool_search", { query: "sum echo", limit: 2 })],
    "None.",
  ]);
  expect(narrow.asked[1].outputs[0]).toMatch(/^Loaded: all__/);
  expect(JSON.stringify(narrow.asked[1].tools)).not.toMatch(/get-sum|web/);
});

test("a member has their profile's models and tools, with its approvals, and their own conversations", async () => {
  const profiles = {
    default: {
      allow: ["plain/*"],
      deny: ["plain/crash"],
      approval: { "plain/set": "prompt" },
      models: ["local", "*/gpt-5"],
    },
    silent: {},
  };
  const { running, say } = await chatting({ plain, other: plain }, { profiles, default_provider: "older" });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  await running.api("PATCH", "/users/bob", { profile: "silent" });

  expect((await ada.api("GET", "/models")).body.models.map(({ name }) => name)).toEqual(["older", "local"]);
  expect(await say({ model: "claude" }, [], ada)).toMatchObject({ status: 404 });
  expect(await say({ tools: { servers: ["other"] } }, [], ada)).toMatchObject({ status: 404 });
  await expect.poll(async () => (await bob.api("GET", "/models")).body.models).toEqual([]);
  expect(await say({}, [], bob)).toMatchObject({
    status: 403,
    detail: expect.stringContaining("your profile"),
  });

  const answering = say(
    {},
    [
      [call("plain__crash"), call("other__echo"), call("plain__set", { value: 1 }), call("plain__get")],
      "No.",
    ],
    ada,
  );
  const pending = () => running.api("GET", "/approvals").then(({ body }) => body.approvals);
  await expect.poll(pending).toMatchObject([{ tool: "set", arguments: { value: 1 } }]);
  await running.api("POST", `/approvals/${(await pending())[0].id}/deny`, { reason: "Not today" });
  const { asked, conversation } = await answering;

  expect(asked[0].tools).toHaveLength(8);
  expect(asked[1].outputs).toEqual([
    ...["Nothing was run", "Nothing was run", "Not today"].map((text) => expect.stringContaining(text)),
    "null",
  ]);
  expect(await say({ conversation })).toMatchObject({ status: 404 });
  await expect
    .poll(async () => (await running.api("GET", "/audit?user=ada")).body.entries)
    .toEqual(
      expect.arrayContaining([
        expect.objectContaining({ action: "chat", subject: "older/gpt-5", outcome: "ok" }),
        expect.objectContaining({ action: "tools/call", subject: "get", outcome: "ok" }),
      ]),
    );
});

test("steps and results are bounded, errors reach the model, and disconnecting cancels the call", async () => {
  const chat = { max_steps: 2, max_result_characters: 60 };
  const servers = { plain, slow: fixture("plain", { isolation: "fresh" }) };
  const { running, models, say } = await chatting(servers, { chat, tool_discovery: { strategy: "native" } });
  const model = "newer";
  const said = (length) => call("plain__echo", { x: "x".repeat(length - '{"x":""}'.length) });

  expect(await say({ model: "claude" })).toMatchObject({
    status: 400,
    detail: expect.stringContaining("not known to have tool search"),
  });
  const bounded = await say({ model }, [
    [call("plain__fail"), call("plain__echo", "{broken"), said(60), said(61)],
    [call("plain__get")],
  ]);
  expect(bounded.stop).toBe("step_limit");
  expect(bounded.asked[1].outputs).toEqual([
    "it failed",
    "The arguments must be a JSON object. Nothing was run.",
    said(60).args,
    `${said(61).args.slice(0, 60)}\n[1 more characters were cut.]`,
  ]);
  expect(await say({ model }, [{ cut: "Half an" }])).toMatchObject({ stop: "cut_short", text: "Half an" });
  expect(await say({ model, tools: { deny: ["*".repeat(199)] } }, ["Fine."])).toMatchObject({ status: 200 });
  expect(await say({ model, tools: { deny: ["*".repeat(200)] } })).toMatchObject({ status: 400 });
  const refused = await say({ model, store: false }, [401]);
  expect(refused).toMatchObject({
    status: 503,
    detail: expect.stringContaining("newer/gpt-5.4 did not answer: HTTP 401"),
  });
  expect(refused.detail).not.toContain(KEY);

  const started = scratch()("started");
  models.will([call("slow__wait", { started })]);
  const leaving = new AbortController();
  const response = await fetch(`${running.url}/api/v1/chat`, {
    method: "POST",
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ message: "Wait", model, stream: true, tools: { allow: ["slow/wait"] } }),
    signal: leaving.signal,
  });
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  await expect.poll(() => existsSync(started) && readFileSync(started, "utf8")).toMatch(/\d/);
  const { value } = await response.body.pipeThrough(new TextDecoderStream()).getReader().read();
  const { conversation } = JSON.parse(/^data: (.*)/.exec(value)[1]);
  const [meanwhile] = (await say({ conversation }, ["Still waiting."])).asked;
  expect([meanwhile.body.model, meanwhile.tools]).toEqual(["gpt-5.4", ["slow__wait", "tool_script"]]);
  leaving.abort();
  await expect.poll(() => isAlive(Number(readFileSync(started, "utf8")))).toBe(false);
  await expect
    .poll(async () => (await running.api("GET", "/audit?action=chat&outcome=cancelled")).body.entries.length)
    .toBe(1);
});

test("an answer ends at its deadline", async () => {
  const { say } = await chatting({ plain }, { chat: { timeout: 1 } });

  const answer = await say({}, [[call("plain__wait")]]);

  // On a busy machine the deadline can come before the call, and then the reply is the problem itself.
  expect(answer.problem ?? answer).toMatchObject({
    code: "timeout",
    detail: expect.stringContaining("chat.timeout"),
  });
});

test("one account has 20 answers at once, and a step 64 calls", async () => {
  const servers = { plain: { ...plain, max_concurrency: 32 } };
  const models = await serveChatModels();
  // Each gateway counts for itself.
  const running = await toolyard({
    servers,
    settings: { providers: models.providers },
    cluster: { gateways: 1, workers: 1 },
  });
  const say = () => running.api("POST", "/chat", { message: "Go", store: false });
  const gate = scratch()("gate");
  models.will(...Array(20).fill([call("plain__wait", { gate })]), ...Array(20).fill("Done."));

  const answering = Array.from({ length: 20 }, say);
  await expect.poll(() => models.asked.length).toBe(20);
  expect((await say()).status).toBe(429);
  writeFileSync(gate, "");
  for (const { body } of await Promise.all(answering)) expect(body.stop).toBe("answered");

  models.will(Array(64).fill(call("plain__get")), "Done.", Array(65).fill(call("plain__get")));
  expect((await say()).body.calls).toHaveLength(64);
  expect((await say()).body).toMatchObject({ status: 413, detail: expect.stringContaining("None was made") });
});
