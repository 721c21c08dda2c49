import { APICallError } from "ai";
import { reasonOf } from "./explain.ts";
import type { Message } from "./transcript.ts";

/** How a request is changed after its provider has refused the reasoning in it. */
export type Recovery = "drop" | "pad";

/**
 * The messages, with only the replays that this model is to get. Another model could not verify them, and might
 * not know their fields.
 */
export function withReplaysFor(model: string, messages: Message[], recovery?: Recovery): Message[] {
  const replays = messages.map((message) =>
    message.role === "assistant" && message.replay?.model === model ? message.replay : undefined,
  );
  const first = recovery === "drop" ? messages.length : replays.findLastIndex((one) => one?.dropsEarlier);
  const kept = replays.map((replay, at) => (at >= first ? replay : undefined));
  // DeepSeek and Kimi want the field in every assistant message, even in those that another model wrote.
  const pads = recovery === "pad" || kept.some((replay) => replay?.fields?.reasoning_content !== undefined);
  return messages.map((message, at) => {
    if (message.role === "user") return message;
    const replay = kept[at];
    if (!pads) return { ...message, replay };
    const fields = { reasoning_content: "", ...replay?.fields };
    return { ...message, replay: { model, parts: [], ...replay, fields } };
  });
}

/**
 * Signed reasoning can become invalid. Anthropic binds it to the instructions and tools that came before it, which
 * a tool search changes, and several providers bind it to the account. Removing all of it makes the request valid.
 */
export function recoveryFrom(error: unknown, sent: Message[]): Recovery | undefined {
  if (!APICallError.isInstance(error) || ![400, 422].includes(error.statusCode ?? 0)) return undefined;
  const reason = reasonOf(error);
  if (/reasoning_content/.test(reason) && /missing|passed back/i.test(reason)) return "pad";
  const hasReplay = sent.some((message) => message.role === "assistant" && message.replay);
  return hasReplay && /reasoning|thinking|signature|encrypted/i.test(reason) ? "drop" : undefined;
}
