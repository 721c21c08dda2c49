import { describe, expect, onTestFinished, test, vi } from "vitest";
import { call, serveChatModels } from "../../../../../test/fixtures/chat-models/serve.mjs";
import { aroundDeadline, stopClock, stopDate } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { serveTools } from "../../../../../test/fixtures/held.mjs";
import { many } from "../../../../../test/fixtures/limits.mjs";
import { createChatService } from "./chat-service.ts";

/** `work` gives a result whose JSON has `length` characters, or one that says `text`. */
async function chatting({ definition, settings } = {}) {
  const result = (text) => ({ content: [], text });
  const server = await serveTools(({ length, text }) =>
    text
      ? { content: [{ type: "text", text }] }
      : result("x".repeat(length - JSON.stringify(result("")).length)),
  );
  const models = await serveChatModels();
  const gateway = await inProcessGateway({
    servers: { s: { url: server.url, timeout: 3600, ...definition } },
    settings: { providers: { local: models.providers.local }, ...settings },
  });
  function say(request, ...replies) {
    models.will(...replies);
    return gateway.api("POST", "/chat", { message: "Go", ...request });
  }
  return { ...gateway, server, say, asked: models.asked };
}

const answered = { status: 200, body: expect.objectContaining({ stop: "answered" }) };

test("a message has 1,000,000 characters, and a conversation 2,000,000 as JSON", async () => {
  const { say } = await chatting();
  const message = "x".repeat(1_000_000);
  expect(await say({ message: `${message}x` })).toEqual(refusal(400, "1000000 characters"));
  const { conversation } = (await say({ message }, "Yes")).body;
  const { length } = JSON.stringify([
    { role: "user", text: message },
    { role: "assistant", text: "Yes", calls: [] },
    { role: "user", text: "" },
  ]);
  const reaching = (total) => ({ conversation, message: "x".repeat(total - length) });

  expect(await say(reaching(2_000_001))).toEqual(refusal(413, "2000000 characters"));
  expect(await say(reaching(2_000_000), "Yes")).toEqual(answered);
});

test("instructions have 1,000,000 characters", async () => {
  const { say } = await chatting();
  const instructions = "x".repeat(1_000_000);

  expect(await say({ instructions }, "Yes")).toEqual(answered);
  expect(await say({ instructions: `${instructions}x` })).toEqual(refusal(400, "1000000 characters"));
});

test("a conversation names 100 servers", async () => {
  const { say } = await chatting();
  const naming = (length) => ({ tools: { servers: Array(length).fill("s") } });
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());

  expect(await say(naming(100), "Yes")).toEqual(answered);
  expect(warn).not.toHaveBeenCalled();
  expect(await say(naming(101))).toEqual(refusal(400, "100 items"));
});

test("a model is asked 20 times for one message", async () => {
  const { say, asked } = await chatting();
  const steps = (length) => Array(length).fill([call("s__work", { text: "Go on" })]);

  expect(await say({}, ...steps(19), "Done")).toEqual(answered);
  expect((await say({}, ...steps(20), "Done")).body.stop).toBe("step_limit");
  expect(asked).toHaveLength(40);
});

test("a model is given 30,000 characters of a result", async () => {
  const { say, asked } = await chatting();
  const text = "x".repeat(30_000);

  await say({}, [call("s__work", { text }), call("s__work", { text: `${text}y` })], "Done");

  expect(asked[1].outputs).toEqual([text, `${text}\n[1 more characters were cut.]`]);
});

describe("a model is offered", () => {
  const names = [...many(65, (name) => name), ...many(64, (name) => `further_${name}`)];
  const listed = (length) => names.slice(0, length).map((name) => `s__${name}`);

  /** The functions of the last request, of a server with that many tools, of which some are pinned. */
  async function offered({ tools, pinned = 0 }, ...replies) {
    const { say, server, asked } = await chatting({
      definition: { always_load: names.slice(0, pinned) },
      settings: { tool_discovery: { mode: "eager" } },
    });
    server.tools = names.slice(0, tools).map((name) => ({ name, inputSchema: { type: "object" } }));
    expect(await say({}, ...replies, "Done")).toEqual(answered);
    return asked.at(-1).tools.toSorted();
  }

  test("128 functions, and must search among more", async () => {
    expect(await offered({ tools: 127 })).toEqual([...listed(127).sort(), "tool_script"]);
    expect(await offered({ tools: 128 })).toEqual(["tool_script", "tool_search"]);
  });

  test("64 pinned ones, and 128 with those that it finds", async () => {
    const search = (limit) => [call("tool_search", { query: "further", limit })];
    const crowded = { tools: 129, pinned: 65 };

    expect(await offered(crowded)).toEqual([...listed(64).sort(), "tool_script", "tool_search"]);
    expect(await offered(crowded, search(62))).toHaveLength(128);
    expect(await offered(crowded, search(63))).toHaveLength(128);
  });
});

test("a conversation's patterns have 200 * and 5,000 /", async () => {
  const { say } = await chatting();
  const having = (stars, slashes) => ({
    tools: {
      allow: ["*".repeat(stars)],
      deny: ["/".repeat(slashes - 4950), ...Array(11).fill("/".repeat(450))],
    },
  });

  expect(await say(having(200, 5000), "Yes")).toEqual(answered);
  expect(await say(having(201, 5000))).toEqual(refusal(400, "200 *"));
  expect(await say(having(200, 5001))).toEqual(refusal(400, "5000 /"));
});

test("an answer that is not streamed holds 16,000,000 characters of results", async () => {
  const { say } = await chatting();
  async function resultsOf(...lengths) {
    const calls = lengths.map((length) => call("s__work", { length }));
    const { body } = await say({ store: false }, calls, "Done");
    return body.calls.map(({ result }) => result && JSON.stringify(result).length);
  }

  expect(await resultsOf(15_999_900, 100)).toEqual([15_999_900, 100]);
  expect(await resultsOf(15_999_900, 101, 50)).toEqual([15_999_900, undefined, undefined]);
});

test("a gateway has 200 answers under way", async () => {
  const { settings } = await chatting();
  const chats = createChatService({ settings, views: { refresh() {} }, rateLimiter: { check() {} } });
  const admit = (id) =>
    chats.startTurn(
      { principal: { id }, view: { profiles: [], route: {} } },
      { message: "Go", store: false, tools: { allow: [], deny: [] } },
    );

  for (let count = 0; count < 200; count++) await admit(`person${count % 10}`);

  await expect(admit("another")).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("200 in all"),
  });
});

test("an answer has 900 s", async () => {
  const { say, server } = await chatting();
  const replies = [[[call("s__wait")], "Done"], [[call("s__wait")]]];

  const [early, late] = await aroundDeadline(900_000, stopClock(), () =>
    server.held(() => say({}, ...replies.shift())),
  );

  expect([early, late.body.problem.detail]).toEqual([
    answered,
    expect.stringContaining("900 s (chat.timeout)"),
  ]);
});

test("a conversation is kept for a day after its last message", async () => {
  const { say } = await chatting();
  const pass = stopDate();
  const { conversation } = (await say({}, "Yes")).body;

  await pass(86_400_000 - 1);
  expect(await say({ conversation }, "Yes")).toEqual(answered);
  await pass(86_400_000);
  expect(await say({ conversation })).toEqual(refusal(404, "expired"));
});
