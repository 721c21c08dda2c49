import { expect, test } from "vitest";
import { call } from "../fixtures/chat-models/serve.mjs";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { chatting } from "./chat-harness.ts";
import { fixture, isAlive, reference, toolyard, until } from "./harness.ts";
import { issue, member } from "./team-harness.ts";

const SETTINGS = { profiles: { default: { models: ["*"] } } };

/** Starts an answer in the background, and gives the routes of its chat. */
async function begin({ api }, request = {}) {
  const { status, body } = await api("POST", "/chat", { message: "Go", background: true, ...request });
  expect(status, body.detail).toBe(202);
  const path = `/chats/${body.conversation}`;
  const read = async () => (await api("GET", path)).body;
  return {
    id: body.conversation,
    path,
    read,
    lastCall: async () => (await api("GET", `${path}/answer`)).body.answer?.messages.at(-1).calls.at(-1),
    ended: () => until(async () => (await read()).ending?.stop !== "answering" && read(), "the answer"),
  };
}

test("an answer in the background is followed, answered and read through any replica, by its token alone", async () => {
  const all = reference("everything", { includeTools: ["trigger-elicitation-request", "get-tiny-image"] });
  const { running, models } = await chatting({ all }, SETTINGS);
  const ada = await member(running, "ada");
  const other = await issue(running, { user: "ada" });
  models.will([call("all__trigger-elicitation-request"), call("all__get-tiny-image")], "Thanks.");

  const chat = await begin(ada, { message: " What is\nmy name?" });
  const { id: question } = await until(async () => (await chat.lastCall())?.questions?.[0], "the question");
  const reply = { action: "accept", content: { name: "Ada Lovelace" } };
  expect(
    (await ada.api("POST", "/chat", { message: "More", conversation: chat.id, background: true })).status,
  ).toBe(409);
  expect((await other.api("POST", `${chat.path}/questions/${question}`, reply)).status).toBe(404);
  await other.api("POST", `${chat.path}/stop`);
  expect((await ada.api("POST", `${chat.path}/questions/${question}`, reply)).status).toBe(204);

  const { messages, ending } = await chat.ended();
  expect([messages.at(-1).text, ending]).toEqual(["Thanks.", undefined]);
  expect(JSON.stringify(messages[1].calls[0].result)).toContain("Ada Lovelace");
  expect(messages[1].calls[1].result.content).toContainEqual(expect.objectContaining({ type: "image" }));
  expect((await ada.api("GET", "/chats")).body.chats).toMatchObject([
    { id: chat.id, title: "What is my name?" },
  ]);
  for (const { api } of [other, running])
    expect([(await api("GET", "/chats")).body.chats, (await api("GET", chat.path)).status]).toEqual([
      [],
      404,
    ]);
});

test("an answer in the background ends with its token, and one whose gateway died says so", async () => {
  const { running, models } = await chatting({ plain: fixture("plain", { isolation: "fresh" }) }, SETTINGS);
  const [ada, at] = [await member(running, "ada"), scratch()];
  models.will([call("plain__wait", { started: at("started") })]);
  await begin(ada);
  const [pid] = await until(() => linesOf(at("started")).length > 0 && linesOf(at("started")), "the call");

  await running.api("DELETE", `/tokens/${ada.id}`);
  await until(() => !isAlive(Number(pid)), "the call to be stopped");

  models.will([call("plain__wait")]);
  const { id, lastCall } = await begin(running);
  await until(lastCall, "the call");
  await running.stop("SIGKILL");
  const { api } = await toolyard({ home: running.home });
  await expect
    .poll(async () => (await api("GET", `/chats/${id}`)).body.ending)
    .toEqual({ stop: "failed", unanswered: "Go", detail: expect.stringContaining("may have run") });
});
