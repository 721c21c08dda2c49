import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ChatEvent } from "@toolyard/gateway/features/chat/events.ts";
import type { ChatRequest } from "@toolyard/gateway/features/chat/request.ts";
import { useEffect, useRef, useState } from "react";
import { api } from "../../api/client.ts";
import { messagesOf } from "../../api/events.ts";
import type { JsonObject } from "../../api/json.ts";

const UNFINISHED = new Map([
  ["cut_short", "The model stopped before the end of its answer."],
  ["step_limit", "The model reached the limit of steps. Send a message to let it go on."],
]);

export type CallItem = Extract<ChatEvent, { type: "call" }> & { progress?: string; result?: JsonObject };
export type TranscriptItem = { type: "user" | "text"; text: string } | CallItem;

interface Conversation {
  items: TranscriptItem[];
  sending: UseMutationResult<void, Error, Omit<ChatRequest, "conversation">>;
  stop(): void;
}

/** The conversation lasts as long as its component. Unmounting aborts the answer. */
export function useConversation(): Conversation {
  const [items, setItems] = useState<TranscriptItem[]>([]);
  const id = useRef<string>(undefined);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const sending = useMutation({
    gcTime: 0,
    async mutationFn(request: Omit<ChatRequest, "conversation">) {
      running.current = new AbortController();
      const { signal } = running.current;
      setItems((all) => [...all, { type: "user", text: request.message }]);
      const json = { ...request, conversation: id.current, stream: true };
      for await (const message of messagesOf(await api.chat.$post({ json }, { init: { signal } }), signal)) {
        // The gateway writes nothing else to this stream.
        const event = message as ChatEvent;
        if (event.type === "start") id.current = event.conversation;
        else if (event.type !== "end") setItems((all) => withEvent(all, event));
        else if (event.stop === "answered") return;
        else throw new Error(event.problem?.detail ?? UNFINISHED.get(event.stop));
      }
      throw new Error("The connection ended before the answer did.");
    },
  });
  return { items, sending, stop: () => running.current?.abort(new Error("You stopped the answer.")) };
}

function withEvent(
  items: TranscriptItem[],
  event: Exclude<ChatEvent, { type: "start" | "end" }>,
): TranscriptItem[] {
  const last = items.at(-1);
  if (event.type === "text" && last?.type === "text")
    return items.with(-1, { ...last, text: last.text + event.text });
  if (event.type === "text" || event.type === "call") return [...items, event];
  const update = event.type === "result" ? { result: event.result } : { progress: event.message };
  return items.map((item) => (item.type === "call" && item.id === event.id ? { ...item, ...update } : item));
}
