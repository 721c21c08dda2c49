import { Failure } from "@toolyard/base";
import type { WorkingSet } from "@toolyard/catalog";
import type { Message } from "@toolyard/models";
import { Collection, requireRoom, type Sealer, type StorageQuota, type Store } from "@toolyard/store";
import type { Account } from "../../core/identity/principal.ts";

const MAX_CONVERSATIONS = 200;
const MAX_CHARACTERS = 20_000_000;

/** A tool is selected if its server is among `servers`, where those are given, and the patterns allow it. */
export interface ToolSelection {
  servers?: string[];
  allow: string[];
  deny: string[];
}

export interface StoredChat {
  model?: string;
  tools: ToolSelection;
  messages: Message[];
  workingSet: WorkingSet;
}

interface ChatRecord {
  /** The chat's id and its owner's credential. */
  key: string;
  expiresAt: number;
  chat: StoredChat;
}

/** A chat's size is kept apart, so that an account's total is known without reading its chats. */
interface ChatSize extends Omit<ChatRecord, "chat"> {
  account: string;
  characters: number;
}

export const EMPTY_CHAT: StoredChat = { tools: { allow: ["*"], deny: [] }, messages: [], workingSet: [] };

export type ChatStore = ReturnType<typeof createChatStore>;

/** Each use of a chat renews its expiry, so the order of expiry is the order of last use. */
const BY_EXPIRY = {
  idOf: ({ key }: ChatRecord | ChatSize) => key,
  timeOf: ({ expiresAt }: ChatRecord | ChatSize) => expiresAt,
  expiresAt: ({ expiresAt }: ChatRecord | ChatSize) => expiresAt,
};

/** Stores chats, sealed. Each belongs to one token, since a narrower token must not read a wider one's results. */
export function createChatStore(store: Store, sealer: Sealer, quota: StorageQuota, keepMs: number) {
  const chats = new Collection<ChatRecord, never>(store, {
    name: "chats",
    sealWith: sealer,
    indexes: {},
    ...BY_EXPIRY,
  });
  const sizes = new Collection<ChatSize, "account">(store, {
    name: "chat-sizes",
    indexes: { account: ({ account }) => account },
    ...BY_EXPIRY,
  });

  async function get({ credential }: Account, id: string): Promise<StoredChat> {
    const record = await chats.get(`${id}:${credential}`);
    if (record) return record.chat;
    throw new Failure("not_found", "There is no such conversation. It may have expired; start a new one.");
  }

  /** Changes the chat atomically, so that two turns at once lose nothing. `known` is used if none is stored. */
  async function change(
    account: Account,
    id: string,
    known: StoredChat,
    edit: (stored: StoredChat) => StoredChat,
  ): Promise<void> {
    const [key, expiresAt] = [`${id}:${account.credential}`, Date.now() + keepMs];
    const saved = await chats.change(key, (record) => ({
      key,
      expiresAt,
      chat: edit(record?.chat ?? known),
    }));
    const size = { key, expiresAt, account: account.id, characters: JSON.stringify(saved?.chat).length };
    await sizes.put(size);
    const byLastUse = [
      ...(await sizes.all("account", account.id)).filter((other) => other.key !== key),
      size,
    ];
    const limit = Math.max(size.characters, Math.min(MAX_CHARACTERS, (await quota.bytesEach()) / 2));
    for (const oldest of byLastUse.slice(0, countOverLimit(byLastUse, limit))) {
      await chats.delete(oldest.key);
      await sizes.delete(oldest.key);
    }
  }

  return { chats, sizes, get, change, requireRoom: () => requireRoom(store, "newWork") };
}

function countOverLimit(byLastUse: ChatSize[], maxCharacters: number): number {
  let total = 0;
  const lastToGo = byLastUse.findLastIndex(({ characters }) => {
    total += characters;
    return total > maxCharacters;
  });
  return Math.max(lastToGo + 1, byLastUse.length - MAX_CONVERSATIONS);
}
