import type { Sealer, StorageQuota, Store } from "@toolyard/store";
import type { Feature } from "../../inbound/feature.ts";
import { type ChatDeps, createChatService } from "./chat-service.ts";
import { createChatStore } from "./chat-store.ts";
import { moveChatsFromFormat1 } from "./format-1.ts";
import { chatRoutes } from "./routes.ts";

interface ChatFeatureDeps extends ChatDeps {
  store: Store;
  sealer: Sealer;
  quota: StorageQuota;
}

/** Has a model answer a message, with the caller's tools. */
export function createChat(deps: ChatFeatureDeps) {
  const { store, settings } = deps;
  const chats = createChatStore(store, deps.sealer, deps.quota, settings.chat.retentionSeconds * 1000);
  return {
    api: chatRoutes(createChatService(deps, chats), deps.views, settings),
    start: () => moveChatsFromFormat1(store, deps.sealer, chats),
  } satisfies Feature;
}
