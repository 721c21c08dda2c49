import { z } from "@hono/zod-openapi";
import { Failure, type JsonObject, stringifyJson, unlessAborted } from "@toolyard/base";
import { patternsSchema, type Settings } from "@toolyard/config";
import { streamSSE } from "hono/streaming";
import { affinityOf } from "../../core/identity/principal.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { httpCaller } from "../../inbound/http/caller.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import { problemResponse, problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply } from "../../inbound/http/routes.ts";
import type { ChatService } from "./chat-service.ts";
import { ChatCall, type EmitChatEvent, TurnResult } from "./events.ts";
import { allowedModels } from "./model-choice.ts";

const KEEP_ALIVE_MS = 10_000;
const MAX_MESSAGE = 1_000_000;
/** Results can be large, and an answer that is not streamed holds them all. */
const MAX_RESULTS_CHARACTERS = 16_000_000;

const MAX_STARS = 200;
const MAX_SLASHES = 5000;

/** Any caller can send these patterns, and each is tried on every tool, so their cost is limited. */
function isCheap({ allow, deny }: { allow: string[]; deny: string[] }): boolean {
  const text = [...allow, ...deny].join("");
  return text.split("*").length - 1 <= MAX_STARS && text.split("/").length - 1 <= MAX_SLASHES;
}

const Model = z.object({
  name: z.string().describe("Its provider's name, by which it is asked for."),
  model: z.string(),
  tools: z.boolean(),
  toolSearch: z.boolean().describe("Whether it has the provider's own tool search."),
});

const listModels = apiRoute("get", "/models", {
  summary: "List the models that you may use",
  scope: "call",
  responses: jsonReply(200, z.object({ models: z.array(Model) }), "The default comes first"),
});

const ChatRequestSchema = z.strictObject({
  message: z.string().max(MAX_MESSAGE).regex(/\S/, "must not be empty"),
  instructions: z.string().max(MAX_MESSAGE).optional().describe("A system prompt, for this message alone."),
  conversation: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional()
    .describe("The one to go on with. The default is a new one."),
  store: z.boolean().default(true).describe("Whether a new conversation is kept."),
  model: z
    .string()
    .max(200)
    .optional()
    .describe("The default is the conversation's, else the first that is listed."),
  tools: z
    .strictObject({
      servers: z
        .array(z.string().max(200))
        .max(100)
        .optional()
        .describe("Only these, each of which must be usable."),
      allow: patternsSchema.default(["*"]),
      deny: patternsSchema.default([]),
    })
    .refine(isCheap, `may have at most ${MAX_STARS} * and ${MAX_SLASHES} / in its patterns`)
    .optional()
    .describe("Narrows the caller's tools. The default is the conversation's selection, else all."),
  stream: z.boolean().default(false),
});
export type ChatRequest = z.input<typeof ChatRequestSchema>;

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
    ...problems,
  },
});

export function chatRoutes(chats: ChatService, views: Views, settings: Settings) {
  return createRoutes()
    .openapi(listModels, (c) => c.json({ models: allowedModels(settings, c.var.principal.profiles) }, 200))
    .openapi(chat, async (c) => {
      const { principal, requestId } = c.var;
      const input = c.req.valid("json");
      const caller = httpCaller(affinityOf(principal), requestId, c.req.raw.signal);
      const run = await chats.startTurn({ principal, view: await viewOf(c, views), caller }, input);
      if (!input.stream) {
        const answer = await collect(run);
        // Calls that have been made must still be reported.
        if (answer.problem && answer.calls.length === 0) return problemResponse(answer.problem);
        return relayJson(c, answer);
      }
      c.header("x-accel-buffering", "no");
      return streamSSE(c, async (stream) => {
        stream.onAbort(() => caller.abort(new Failure("cancelled", "The client left.")));
        const keepAlive = setInterval(() => stream.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
        const write: EmitChatEvent = (event) => stream.writeSSE({ data: stringifyJson(event) });
        // A client that has stopped reading holds the turn back, but not past its deadline.
        const turn = await run((event) => unlessAborted(write(event), caller.signal).catch(() => {}));
        clearInterval(keepAlive);
        await write({ type: "end", ...turn });
      });
    });
}

async function collect(
  run: (emit: EmitChatEvent) => Promise<TurnResult>,
): Promise<z.infer<typeof ChatAnswer>> {
  const calls: Array<z.infer<typeof ChatCall> & { result?: JsonObject }> = [];
  let charactersLeft = MAX_RESULTS_CHARACTERS;
  const turn = await run(async (event) => {
    if (event.type === "call") {
      const { type: _type, ...call } = event;
      calls.push(call);
    } else if (event.type === "result") {
      charactersLeft -= stringifyJson(event.result).length;
      if (charactersLeft >= 0) Object.assign(calls.at(-1) ?? {}, { result: event.result });
    }
  });
  return { ...turn, calls };
}
