// @module-tag cross-replica
import { expect, test } from "vitest";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { serveSdk1Http } from "../fixtures/sdk-http.mjs";
import { STATE_LOST, startConversation, stateful } from "./conversation-harness.ts";
import { ADMIN_TOKEN, CLIENT_KINDS, client, isAlive, reference, textOf, toolyard, until } from "./harness.ts";
import { mount } from "./hub-harness.ts";
import { devBox } from "./node-harness.ts";
import { member, OPEN } from "./team-harness.ts";

const inSession = (name, token = ADMIN_TOKEN) => ({ token, headers: { "toolyard-session": name } });

test("with no isolation key, each real client keeps the reference server's state, and nobody else has it", async () => {
  const running = await toolyard({ servers: { all: reference("everything") }, settings: OPEN });
  const toggle = async (one) =>
    textOf(await one.callTool({ name: "all__toggle-simulated-logging", arguments: {} }));

  for (const [index, kind] of CLIENT_KINDS.entries()) {
    const { token } = await member(running, `person${index}`);
    const connected = await client(kind, `${running.url}/mcp`, { token });
    expect(await toggle(connected), kind).toMatch(/^Started/);
    expect(await toggle(connected), kind).toMatch(/^Stopped/);
    expect(await toggle(connected), kind).toMatch(/^Started/);
  }
  expect((await running.server("all")).isolation).toBe("auto");
});

test("a conversation is a session, a modern client's token or a named series, and anything else is fresh", async () => {
  const running = await toolyard({ servers: { s: stateful() }, settings: OPEN });
  const ada = await member(running, "ada");
  const [one, two] = [await startConversation(running), await startConversation(running)];
  const modern = () => startConversation(running, { era: "modern", token: ada.token });
  const pid = await one.set("one");
  await (await modern()).set("ada's");
  await running.call("s__set", { value: "named" }, inSession("work"));
  await running.call("s__set", { value: "lone" });

  expect(await one.say("get")).toBe("one");
  expect(await two.say("get")).toBe("null");
  expect(await (await modern()).say("get")).toBe("ada's");
  expect(textOf(await ada.call("s__get"))).toBe("null");
  expect(textOf(await running.call("s__get"))).toBe("null");
  expect(textOf(await running.call("s__get", {}, inSession("work")))).toBe("named");
  expect(textOf(await running.call("s__get", {}, inSession("play")))).toBe("null");
  expect(textOf(await running.call("s__get", {}, inSession("work", ada.token)))).toBe("null");
  const job = (await running.api("POST", "/jobs", { tool: "s__get" }, inSession("work"))).body;
  const ended = await until(async () => (await running.api("GET", `/jobs/${job.id}`)).body.result);
  expect(textOf(ended)).toBe("null");
  const calls = [{ tool: "set", arguments: { value: "run" } }, { tool: "get" }];
  const [set, got] = (await running.api("POST", "/servers/s/run", { calls })).body.results.map(textOf);
  expect(got).toBe("run");
  await expect.poll(() => isAlive(Number(set))).toBe(false);

  await one.wire.end();
  await expect.poll(() => isAlive(pid)).toBe(false);
  const named = Number(textOf(await running.call("s__pid", {}, inSession("work"))));
  expect((await running.api("DELETE", "/session", undefined, inSession("work"))).status).toBe(204);
  await expect.poll(() => isAlive(named)).toBe(false);
  expect(textOf(await running.call("s__get", {}, inSession("work")))).toBe("null");
  const adas = Number(await (await modern()).say("pid"));
  await running.api("DELETE", `/tokens/${ada.id}`);
  await expect.poll(() => isAlive(adas)).toBe(false);

  expect((await running.api("DELETE", "/session")).status).toBe(400);
  expect(await running.call("s__get", {}, inSession("x".repeat(201)))).toMatchObject({ code: "invalid" });
});

test("first calls that arrive together share one connection, and a list opens none", async () => {
  const running = await toolyard({ servers: { s: stateful({ spares: 0 }) } });
  const { say, wire } = await startConversation(running, { route: "/mcp/servers/s" });
  const processes = async () =>
    (await running.metrics()).match(/^toolyard_conversation_connections (\d+)/m)[1];

  expect((await wire.result("resources/list")).resources).toEqual([{ name: "state", uri: "state://now" }]);
  expect(await processes()).toBe("0");
  expect(new Set(await Promise.all(Array.from({ length: 24 }, () => say("pid")))).size).toBe(1);
});

test("a chat keeps its connection from one message to the next", async () => {
  const models = await serveChatModels();
  const running = await toolyard({ servers: { s: stateful() }, settings: { providers: models.providers } });
  async function chat(request, ...calls) {
    models.will(...calls.map((one) => [one]), "Done.");
    const { body } = await running.api("POST", "/chat", { message: "Go", model: "local", ...request });
    return { id: body.conversation, texts: body.calls.map(({ result }) => textOf(result)) };
  }

  const { id } = await chat({}, call("s__set", { value: "kept" }));
  expect((await chat({ conversation: id }, call("s__get", {}))).texts).toEqual(["kept"]);
  expect((await chat({}, call("s__get", {}))).texts).toEqual(["null"]);
  const { texts } = await chat(
    { store: false },
    call("s__add", { name: "new" }),
    call("s__new", {}),
    call("s__pid", {}),
  );
  expect(texts[1]).toBe("new ran");
  await expect.poll(() => isAlive(Number(texts[2]))).toBe(false);
});

test("mcp run --session goes on where the last run of that name stopped", async () => {
  const running = await toolyard({ servers: { s: stateful() } });
  const env = { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN };
  const run = async (...words) =>
    (await running.home.run(["mcp", "run", "s", ...words], { env })).stdout.trim();

  await run("add", "name=extra", "set", '{"value":"kept"}', "--session", "mine");
  expect(await run("get", "extra", "--session", "mine")).toBe("kept\nextra ran");
  expect(await run("get")).toBe("null");
});

test("a remote server's session is kept for the conversation, and its loss is reported once", async () => {
  const remote = await serveSdk1Http();
  const running = await toolyard({ servers: { s: { url: remote.url } } });
  const [one, two] = [await startConversation(running), await startConversation(running)];

  const first = await one.say("connection");
  for (let turn = 0; turn < 3; turn++) expect(await one.say("connection")).toBe(first);
  remote.sessions.clear();
  // This conversation had no state to lose, though the server forgot its spare session too.
  expect(await two.say("connection")).not.toBe(first);
  expect(await one.call("connection")).toMatchObject(STATE_LOST);
  expect(await one.say("connection")).not.toBe(first);
});

test("behind a node, each of the hub's conversations and people has its own state, folder and masking", async () => {
  const running = await toolyard({ settings: OPEN });
  const KEY = "k3y-0f-th3-b0x-1234567";
  const box = devBox({ servers: { s: stateful({ env: { KEY, FOLDER: "${TOOLYARD_USER_DIR}" } }) } });
  await mount(running, "box", { box, args: ["--mcp-config", box.serversFile], nodeFields: { shared: true } });
  await expect.poll(running.toolNames).toContain("box__s__get");
  const ada = await member(running, "ada");
  const [mine, hers] = [
    await startConversation(running),
    await startConversation(running, { token: ada.token }),
  ];
  const say = async ({ wire }, tool, args) => textOf(await wire.call(`box__s__${tool}`, args));

  await say(mine, "set", { value: "mine" });
  await say(mine, "note", { value: "private" });
  expect([await say(mine, "get"), await say(hers, "get")]).toEqual(["mine", "null"]);
  await running.call("box__s__set", { value: "lone" });
  expect(textOf(await running.call("box__s__get"))).toBe("null");
  expect([await say(mine, "notes"), await say(hers, "notes")]).toEqual(["private", ""]);
  expect(JSON.stringify(await running.call("box__s__leak"))).toContain(KEY);
  expect(JSON.stringify(await ada.call("box__s__leak"))).toContain('"********":');
});
