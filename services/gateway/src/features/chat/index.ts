import type { Feature } from "../../inbound/feature.ts";
import type { BackgroundDeps } from "./background-answer.ts";
import { type ChatDeps, createChatService } from "./chat-service.ts";
import { type ChatStoreDeps, createChatStore } from "./chat-store.ts";
import { moveChatsFromFormat1 } from "./format-1.ts";
import { chatRoutes } from "./routes.ts";
import { RunningAnswers } from "./running-answers.ts";
import { storedChatRoutes } from "./stored-chat-routes.ts";

type ChatFeatureDeps = ChatDeps & ChatStoreDeps & Omit<BackgroundDeps, "service" | "answers">;

/** Has a model answer a message, with the caller's tools. */
export function createChat(deps: ChatFeatureDeps) {
  const { store, sealer, settings } = deps;
  const chats = createChatStore(deps, settings.chat.retentionSeconds * 1000);
  const service = createChatService(deps, chats);
  const answers = new RunningAnswers(store, sealer);
  return {
    api: chatRoutes({ ...deps, service, answers }, settings).route("/", storedChatRoutes(chats, answers)),
    start: () => moveChatsFromFormat1(store, sealer, chats),
    onListen: () => answers.commands.listen(),
  } satisfies Feature;
}
