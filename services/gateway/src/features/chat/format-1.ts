import { type ExpiringEntry, moveFormat1, type Sealer, type Store } from "@toolyard/store";
import type { ChatStore } from "./chat-store.ts";

/** Format 1 kept each chat under a key of its own, and each account's list of them under another. */
export function moveChatsFromFormat1(
  store: Store,
  sealer: Sealer,
  { chats, sizes }: ChatStore,
): Promise<void> {
  async function saveChat({ key, value, expiresAt = 0 }: ExpiringEntry): Promise<unknown> {
    const text = sealer.open(value, key);
    return (
      text !== undefined && chats.add({ key: key.slice("chat:".length), expiresAt, chat: JSON.parse(text) })
    );
  }
  async function saveSizes({ key: listKey, value }: ExpiringEntry): Promise<boolean> {
    const text = sealer.open(value, listKey);
    const account = listKey.slice("chats:".length);
    for (const { key, characters } of JSON.parse(text ?? "[]")) {
      const chat = await chats.get(key.slice("chat:".length));
      if (chat) await sizes.add({ key: chat.key, expiresAt: chat.expiresAt, account, characters });
    }
    return text !== undefined;
  }
  return moveFormat1(store, "chats", [
    { prefix: "chat:", save: saveChat },
    { prefix: "chats:", save: saveSizes },
  ]);
}
