import { z } from "@hono/zod-openapi";
import {
  type Allocation,
  encodeJson,
  Failure,
  type JsonObject,
  jsonBytes,
  sumOf,
  unlessAborted,
} from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { streamSSE } from "hono/streaming";
import { affinityOf } from "../../core/identity/principal.ts";
import { httpCaller } from "../../inbound/http/caller.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { AnyObject, relayJson, writeEvent } from "../../inbound/http/json.ts";
import { problemResponse, problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonBody, jsonContent, jsonReply } from "../../inbound/http/routes.ts";
import { BackgroundAnswer, type BackgroundDeps } from "./background-answer.ts";
import { ChatCall, type EmitChatEvent, TurnResult } from "./events.ts";
import { allowedModels, ModelChoice } from "./model-choice.ts";
import { ChatRequestSchema } from "./request.ts";

const KEEP_ALIVE_MS = 10_000;
/** Results can be large, and an answer that is not streamed holds them all. */
const MAX_RESULTS_CHARACTERS = 16_000_000;

const listModels = apiRoute("get", "/models", {
  summary: "List the models that you may use",
  scope: "call",
  responses: jsonReply(200, z.object({ models: z.array(ModelChoice) }), "The default comes first"),
});

const ChatAnswer = TurnResult.extend({
  calls: z.array(
    ChatCall.extend({ result: AnyObject.optional().describe("Absent once results pass 16 MB in all.") }),
  ),
});

const chat = apiRoute("post", "/chat", {
  summary: "Have a model answer, with your tools",
  scope: "call",
  request: { body: jsonBody(ChatRequestSchema) },
  responses: {
    200: {
      description: "The answer or, with stream, the events start, text, call, progress, result and end",
      content: { "application/json": { schema: ChatAnswer }, "text/event-stream": { schema: z.string() } },
    },
    202: jsonContent(z.object({ conversation: z.string() }), "With background, the answer has begun"),
    ...problems,
  },
});

export function chatRoutes(deps: BackgroundDeps, settings: Settings) {
  const { service, views } = deps;
  return createRoutes()
    .openapi(listModels, (c) => c.json({ models: allowedModels(settings, c.var.principal.profiles) }, 200))
    .openapi(chat, async (c) => {
      const { principal, requestId } = c.var;
      const input = c.req.valid("json");
      if (input.background) {
        if (input.stream || !input.store)
          throw new Failure("invalid", "An answer in the background is stored, and not streamed.");
        const answer = new BackgroundAnswer(deps, principal, input);
        await answer.start(await viewOf(c, views), httpCaller(affinityOf(principal), requestId));
        return c.json({ conversation: answer.chatId }, 202);
      }
      const caller = httpCaller(affinityOf(principal), requestId, c.req.raw.signal);
      const run = await service.startTurn({ principal, view: await viewOf(c, views), caller }, input);
      if (!input.stream) {
        const answer = await collect(run, c.var.memory);
        // Calls that have been made must still be reported.
        if (answer.problem && answer.calls.length === 0) return problemResponse(answer.problem);
        return relayJson(c, answer);
      }
      c.header("x-accel-buffering", "no");
      return streamSSE(c, async (stream) => {
        stream.onAbort(() => caller.abort(new Failure("cancelled", "The client left.")));
        const keepAlive = setInterval(() => stream.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
        const write: EmitChatEvent = (event) => writeEvent(stream, jsonBytes(event));
        // A client that has stopped reading holds the turn back, but not past its deadline.
        const turn = await run((event) => unlessAborted(write(event), caller.signal).catch(() => {}));
        clearInterval(keepAlive);
        await write({ type: "end", ...turn });
      });
    });
}

async function collect(
  run: (emit: EmitChatEvent) => Promise<TurnResult>,
  memory: Allocation,
): Promise<z.infer<typeof ChatAnswer>> {
  const calls: Array<z.infer<typeof ChatCall> & { result?: JsonObject }> = [];
  let charactersLeft = MAX_RESULTS_CHARACTERS;
  const turn = await run(async (event) => {
    if (event.type === "call") {
      const { type: _type, ...call } = event;
      calls.push(call);
    } else if (event.type === "result") {
      const size = sumOf(encodeJson(event.result).map(({ length }) => length));
      charactersLeft -= size;
      if (charactersLeft >= 0 && memory.tryKeep(size))
        Object.assign(calls.at(-1) ?? {}, { result: event.result });
    }
  });
  return { ...turn, calls };
}
