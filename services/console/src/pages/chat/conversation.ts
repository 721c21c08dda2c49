import type { ShownMessage } from "@toolyard/gateway/features/chat/shown-messages.ts";
import { useEffect } from "react";
import { api, type BodyOf, queries, useApiQuery } from "../../api/client.ts";

/** A running answer is saved well within this time, so a longer silence means that its gateway has stopped. */
const SILENCE_MS = 11_000;

const route = api.chats[":id"];

export type StoredChat = BodyOf<ReturnType<typeof route.$get>>;

export interface Conversation {
  stored: ReturnType<typeof useStoredChat>;
  messages: ShownMessage[];
  isAnswering: boolean;
  /** Why the last answer is missing or incomplete. */
  ending: StoredChat["ending"];
}

function useStoredChat(id: string | undefined) {
  return useApiQuery(["chats", id], () => route.$get({ param: { id: encodeURIComponent(id ?? "") } }), {
    enabled: id !== undefined,
  });
}

/** A chat and its running answer are both on the gateway, so any tab can show them at any time. */
export function useConversation(id: string | undefined): Conversation {
  const stored = useStoredChat(id);
  const { messages = [], ending } = stored.data ?? {};
  const isAnswering = ending?.stop === "answering";
  const running = useApiQuery(
    ["answers", id, messages.length],
    async () => route.answer.$get({ param: { id: id ?? "" } }),
    {
      enabled: isAnswering,
    },
  );
  const { dataUpdatedAt } = running;
  useEffect(() => {
    if (!isAnswering || !dataUpdatedAt) return;
    const timer = setTimeout(() => void queries.invalidateQueries({ queryKey: ["chats", id] }), SILENCE_MS);
    return () => clearTimeout(timer);
  }, [isAnswering, dataUpdatedAt, id]);

  const answer = isAnswering ? running.data?.answer : undefined;
  const unanswered: ShownMessage[] =
    ending?.unanswered === undefined ? [] : [{ role: "user", text: ending.unanswered, calls: [] }];
  const added = answer?.after === messages.length ? answer.messages : unanswered;
  return { stored, messages: [...messages, ...added], isAnswering, ending: isAnswering ? undefined : ending };
}
