import { text as textOf } from "node:stream/consumers";
import { objectOf, parseJson, stringifyJson, stringOf } from "@toolyard/base";
import type { ChatEvent } from "@toolyard/gateway/features/chat/events.ts";
import type { ChatRequest } from "@toolyard/gateway/features/chat/request.ts";
import { printable } from "@toolyard/telemetry/printable";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { type ApiClient, ApiError, type ClientFlags } from "../../client/api-client.ts";
import { printStderr } from "../../output/print.ts";

const MAX_SHOWN = 200;
const UNFINISHED = {
  cut_short: "The model stopped before the end of its answer.",
  step_limit: "The model had not answered when it reached chat.max_steps.",
};

export interface ChatFlags extends ClientFlags {
  mcp?: string[];
  model?: string;
}

/** Parses the values of `--mcp`. Returns undefined for "all". */
export function parseServerList(lists: string[]): string[] | undefined {
  const names = lists.flatMap((list) => list.split(",")).map((name) => name.trim());
  return names.includes("all") ? undefined : [...new Set(names.filter((name) => name && name !== "none"))];
}

export async function readPrompt(words: string[]): Promise<string> {
  const piped = process.stdin.isTTY ? "" : await textOf(process.stdin);
  return [words.join(" "), piped].filter((part) => part.trim()).join("\n\n");
}

interface ChatOutputOptions {
  /** Whether the model's text is streamed to stdout. Its tool calls always go to stderr. */
  prints: boolean;
  signal?: AbortSignal;
  onStart?(conversation: string | undefined): void;
}

/** Sends one message, and resolves with the model's final text. Rejects if the answer is incomplete. */
export async function sendChatMessage(
  api: ApiClient,
  request: ChatRequest,
  { prints, signal, onStart }: ChatOutputOptions,
): Promise<string> {
  const { body } = await api.chat.$post({ json: { ...request, stream: true } }, { init: { signal } });
  const events = body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream(), { signal });
  let isMidLine = false;
  let progress = "";
  for await (const { data } of events ?? []) {
    // The gateway writes nothing else to this stream.
    const event = parseJson(data) as ChatEvent;
    if (event.type === "text") {
      if (!prints || !event.text) continue;
      process.stdout.write(process.stdout.isTTY ? printable(event.text) : event.text);
      isMidLine = !event.text.endsWith("\n");
      continue;
    }
    if (isMidLine) process.stdout.write("\n");
    isMidLine = false;
    if (event.type === "start") onStart?.(event.conversation);
    else if (event.type === "call") printActivity(`→ ${event.name} ${stringifyJson(event.arguments)}`);
    else if (event.type === "progress") {
      if (event.message !== progress) printActivity(`  ${event.message}`);
      progress = event.message;
    } else if (event.type === "result") {
      const [first] = [event.result.content].flat();
      if (event.result.isError) printActivity(`  failed: ${stringOf(objectOf(first).text)}`, 5 * MAX_SHOWN);
    } else if (event.problem) throw new ApiError(event.problem);
    else if (event.stop === "cut_short" || event.stop === "step_limit")
      throw new Error(UNFINISHED[event.stop]);
    else return event.text;
  }
  throw new Error("The connection ended before the answer did.");
}

function printActivity(text: string, limit = MAX_SHOWN): void {
  const line = text.replace(/[\r\n]+/g, " ");
  printStderr(line.length > limit ? `${line.slice(0, limit)}…` : line);
}
