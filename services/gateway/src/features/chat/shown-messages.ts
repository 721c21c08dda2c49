import { z } from "@hono/zod-openapi";
import { type JsonObject, objectOf, sizeOf, storedJson } from "@toolyard/base";
import { textResult } from "@toolyard/mcp";
import { AnyObject } from "../../inbound/http/json.ts";
import type { StoredChat } from "./chat-store.ts";
import { ChatCall, type ChatEvent } from "./events.ts";

const MAX_CALL_BYTES = 1024 * 1024;
const MAX_BYTES = 2 * MAX_CALL_BYTES;
const TOO_LARGE = "This result is too large to show here. The model was given the start of its text.";

const ShownCall = ChatCall.extend({
  result: AnyObject.optional().describe("Absent while it runs."),
  progress: z.string().optional(),
  approval: z.string().optional().describe("The id of the approval that it waits for."),
  questions: z
    .array(z.object({ id: z.string(), params: AnyObject }))
    .optional()
    .describe("Its server's elicitations that wait for your answer."),
});
export type ShownCall = z.infer<typeof ShownCall>;

export const ShownMessage = z
  .object({ role: z.enum(["user", "assistant"]), text: z.string(), calls: z.array(ShownCall) })
  .openapi("ChatMessage");
export type ShownMessage = z.infer<typeof ShownMessage>;

/** A stored chat as its user sees it. An older call has only the text that the model was given. */
export function shownMessagesOf({ messages, shownCalls = {} }: StoredChat): ShownMessage[] {
  return messages.map((message) => ({
    role: message.role,
    text: message.text,
    calls: (message.role === "user" ? [] : message.calls).map((call) => {
      const { id, name, server, originalName, output, isError } = call;
      const result = { ...textResult(output), isError };
      const whole: JsonObject = storedJson.parse(shownCalls[id] ?? "{}");
      return { id, name, server, originalName, arguments: objectOf(call.arguments), result, ...whole };
    }),
  }));
}

/** The messages of a turn that is under way, built from its events. */
export class ShownTurn {
  readonly messages: ShownMessage[];
  readonly #tooLarge = new Set<string>();

  constructor(text: string) {
    this.messages = [{ role: "user", text, calls: [] }];
  }

  /** Calls are made in turn, so only the last can be running. */
  get lastCall(): ShownCall | undefined {
    return this.messages.at(-1)?.calls.at(-1);
  }

  add(event: ChatEvent): void {
    const call = this.lastCall;
    if (event.type === "text") {
      this.#reply(call !== undefined).text += event.text;
    } else if (event.type === "call") {
      const { type: _type, ...started } = event;
      this.#reply(false).calls.push(started);
    } else if (call && event.type === "progress") {
      Object.assign(call, {
        progress: event.waiting ? undefined : event.message,
        approval: event.waiting?.approval,
      });
    } else if (call && event.type === "result") {
      const bytes = sizeOf(event.result);
      if (bytes > MAX_CALL_BYTES || bytes + sizeOf(this.messages) > MAX_BYTES) this.#tooLarge.add(call.id);
      const result = this.#tooLarge.has(call.id)
        ? { ...textResult(TOO_LARGE), isError: event.result.isError }
        : event.result;
      Object.assign(call, { result, progress: undefined, approval: undefined, questions: undefined });
    }
  }

  /** The chat's `shownCalls` with this turn's added, less the oldest that no longer fit. */
  addedTo(earlier: Record<string, string> = {}): Record<string, string> {
    const calls = this.messages
      .flatMap((message) => message.calls)
      .filter(({ id }) => !this.#tooLarge.has(id));
    const all = Object.entries(earlier).concat(
      calls.map(({ id, arguments: args, result }) => [id, storedJson.stringify({ arguments: args, result })]),
    );
    let bytes = 0;
    const lastToGo = all.findLastIndex(([, text]) => {
      bytes += text.length;
      return bytes > MAX_BYTES;
    });
    return Object.fromEntries(all.slice(lastToGo + 1));
  }

  #reply(isNew: boolean): ShownMessage {
    const last = this.messages.at(-1);
    if (last?.role === "assistant" && !isNew) return last;
    const reply: ShownMessage = { role: "assistant", text: "", calls: [] };
    this.messages.push(reply);
    return reply;
  }
}
