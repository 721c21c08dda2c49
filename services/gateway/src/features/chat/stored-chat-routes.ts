import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Principal } from "../../core/identity/principal.ts";
import { relayJson } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { ElicitationReply } from "../../inbound/schemas/elicitation-reply.ts";
import { type ChatStore, chatKeyOf, type Ending } from "./chat-store.ts";
import type { RunningAnswer, RunningAnswers } from "./running-answers.ts";
import { ShownMessage, shownMessagesOf } from "./shown-messages.ts";

const INTERRUPTED = "The gateway stopped during the answer. Calls that the model had asked for may have run.";

const params = z.object({ id: z.string().regex(/^\w{1,64}$/) });
const Patterns = z.array(z.string());

const Chat = z.object({
  model: z.string().optional(),
  tools: z.object({ servers: Patterns.optional(), allow: Patterns, deny: Patterns }),
  messages: z.array(ShownMessage),
  ending: z
    .object({
      stop: z.enum(["answering", "cut_short", "step_limit", "failed"]),
      detail: z.string().optional(),
      unanswered: z
        .string()
        .optional()
        .describe("Your last message, if it has no answer. It can be sent again."),
    })
    .optional()
    .describe("How the last answer in the background stands, unless it is complete."),
});

const listChats = apiRoute("get", "/chats", {
  summary: "List the chats that you began with this token",
  scope: "call",
  responses: jsonReply(
    200,
    z.object({
      chats: z.array(z.object({ id: z.string(), title: z.string(), updatedAt: z.iso.datetime() })),
    }),
    "The latest first",
  ),
});
const getChat = apiRoute("get", "/chats/{id}", {
  summary: "Read a chat",
  scope: "call",
  request: { params },
  responses: jsonReply(200, Chat, "The chat"),
});
const deleteChat = apiRoute("delete", "/chats/{id}", {
  summary: "Delete a chat",
  scope: "call",
  request: { params },
  responses: noContent("It is gone"),
});
const getAnswer = apiRoute("get", "/chats/{id}/answer", {
  summary: "Read the answer that is running in the background",
  scope: "call",
  request: { params },
  responses: jsonReply(
    200,
    z.object({
      answer: z
        .object({
          id: z.string(),
          after: z.number().describe("How many of the chat's messages come before these."),
          messages: z.array(ShownMessage),
        })
        .optional(),
    }),
    "The answer so far, or nothing if none is running",
  ),
});
const stopAnswer = apiRoute("post", "/chats/{id}/stop", {
  summary: "Stop that answer",
  scope: "call",
  request: { params },
  responses: noContent("It is stopping, or had ended"),
});
const replyToQuestion = apiRoute("post", "/chats/{id}/questions/{question}", {
  summary: "Answer a server's question in that answer",
  scope: "call",
  request: {
    params: params.extend({ question: z.string() }),
    body: jsonBody(ElicitationReply),
  },
  responses: noContent("The server is being sent it"),
});

export function storedChatRoutes(chats: ChatStore, answers: RunningAnswers) {
  const answerOf = (principal: Principal, id: string): Promise<RunningAnswer | undefined> =>
    answers.read(chatKeyOf(principal, id));

  return createRoutes()
    .openapi(listChats, async (c) => {
      const all = await chats.list(c.var.principal);
      const shown = all.map(({ id, title, updatedAt }) => ({
        id,
        title,
        updatedAt: new Date(updatedAt).toISOString(),
      }));
      return c.json({ chats: shown }, 200);
    })
    .openapi(getChat, async (c) => {
      const { id } = c.req.valid("param");
      // An answer is stored in its chat before it stops running, so in this order none is taken for lost.
      const wasRunning = await answerOf(c.var.principal, id);
      const chat = await chats.get(c.var.principal, id);
      const isLost =
        chat.ending?.stop === "answering" && !wasRunning && !(await answerOf(c.var.principal, id));
      const ending: Ending | undefined = isLost
        ? { ...chat.ending, stop: "failed", detail: INTERRUPTED }
        : chat.ending;
      return relayJson(c, { model: chat.model, tools: chat.tools, messages: shownMessagesOf(chat), ending });
    })
    .openapi(deleteChat, async (c) => {
      const { id } = c.req.valid("param");
      await chats.get(c.var.principal, id);
      if (await answerOf(c.var.principal, id))
        throw new Failure("conflict", "The model is still answering. Stop it first.");
      await chats.remove(c.var.principal, id);
      return c.body(null, 204);
    })
    .openapi(getAnswer, async (c) =>
      relayJson(c, { answer: await answerOf(c.var.principal, c.req.valid("param").id) }),
    )
    .openapi(stopAnswer, async (c) => {
      const answer = await answerOf(c.var.principal, c.req.valid("param").id);
      if (answer) await answers.send(answer, { isStopped: true });
      return c.body(null, 204);
    })
    .openapi(replyToQuestion, async (c) => {
      const { id, question } = c.req.valid("param");
      const answer = await answerOf(c.var.principal, id);
      const waiting = answer?.messages.at(-1)?.calls.at(-1)?.questions ?? [];
      if (!answer || !waiting.some((one) => one.id === question))
        throw new Failure("not_found", "That question is no longer waiting for an answer.");
      await answers.send(answer, { replies: { [question]: c.req.valid("json") } });
      return c.body(null, 204);
    });
}
