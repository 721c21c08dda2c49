import { Failure, truncate } from "@toolyard/base";
import type { WorkingSet } from "@toolyard/catalog";
import type { Message } from "@toolyard/models";
import { Collection, requireRoom, type Sealer, type StorageQuota, type Store } from "@toolyard/store";
import type { LiveUpdates } from "../../core/identity/live-updates.ts";
import type { Account } from "../../core/identity/principal.ts";

const MAX_CONVERSATIONS = 200;
const MAX_TITLE_LENGTH = 80;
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
  /** How the last answer in the background stands, unless it is complete. */
  ending?: Ending;
  /** By call id, the JSON of its exact arguments and whole result, for the latest calls in the background. */
  shownCalls?: Record<string, string>;
}

export interface Ending {
  stop: "answering" | "cut_short" | "step_limit" | "failed";
  detail?: string;
  /** The user's message, if the model has not answered it. It is not among the chat's messages. */
  unanswered?: string;
}

/** What a list of chats shows. It is kept apart, so that the list reads no chat. */
interface ChatSummary extends Omit<ChatRecord, "chat"> {
  id: string;
  credential: string;
  title: string;
  updatedAt: number;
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

export interface ChatStoreDeps {
  store: Store;
  sealer: Sealer;
  quota: StorageQuota;
  updates: LiveUpdates;
}

export type ChatStore = ReturnType<typeof createChatStore>;

/** Each use of a chat renews its expiry, so the order of expiry is the order of last use. */
const BY_EXPIRY = {
  idOf: ({ key }: Omit<ChatRecord, "chat">) => key,
  timeOf: ({ expiresAt }: Omit<ChatRecord, "chat">) => expiresAt,
  expiresAt: ({ expiresAt }: Omit<ChatRecord, "chat">) => expiresAt,
};

export function chatKeyOf({ credential }: Account, id: string): string {
  return `${id}:${credential}`;
}

/** Stores chats, sealed. Each belongs to one token, since a narrower token must not read a wider one's results. */
export function createChatStore({ store, sealer, quota, updates }: ChatStoreDeps, keepMs: number) {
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

  const summaries = new Collection<ChatSummary, "credential">(store, {
    name: "chat-summaries",
    sealWith: sealer,
    indexes: { credential: ({ credential }) => credential },
    ...BY_EXPIRY,
  });

  /** The most recently used come first. */
  async function list({ credential }: Account): Promise<ChatSummary[]> {
    return (await summaries.all("credential", credential)).reverse();
  }

  async function remove(account: Account, id: string): Promise<void> {
    await removeKey(chatKeyOf(account, id));
    updates.announce("chats", account.id);
  }

  async function removeKey(key: string): Promise<void> {
    for (const collection of [summaries, chats, sizes]) await collection.delete(key);
  }

  async function get(account: Account, id: string): Promise<StoredChat> {
    const record = await chats.get(chatKeyOf(account, id));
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
    const [key, expiresAt] = [chatKeyOf(account, id), Date.now() + keepMs];
    const saved = await chats.change(key, (record) => ({
      key,
      expiresAt,
      chat: edit(record?.chat ?? known),
    }));
    const size = { key, expiresAt, account: account.id, characters: JSON.stringify(saved?.chat).length };
    await sizes.put(size);
    const title = titleOf(saved?.chat ?? known);
    await summaries.put({ key, expiresAt, id, credential: account.credential, title, updatedAt: Date.now() });
    const byLastUse = [
      ...(await sizes.all("account", account.id)).filter((other) => other.key !== key),
      size,
    ];
    const limit = Math.max(size.characters, Math.min(MAX_CHARACTERS, (await quota.bytesEach()) / 2));
    for (const oldest of byLastUse.slice(0, countOverLimit(byLastUse, limit))) await removeKey(oldest.key);
    updates.announce("chats", account.id);
  }

  return { chats, sizes, list, get, change, remove, requireRoom: () => requireRoom(store, "newWork") };
}

function titleOf({ messages: [first], ending }: StoredChat): string {
  const start = (first?.text ?? ending?.unanswered ?? "").trimStart().slice(0, 10 * MAX_TITLE_LENGTH);
  return truncate(start.replace(/\s+/g, " "), MAX_TITLE_LENGTH);
}

function countOverLimit(byLastUse: ChatSize[], maxCharacters: number): number {
  let total = 0;
  const lastToGo = byLastUse.findLastIndex(({ characters }) => {
    total += characters;
    return total > maxCharacters;
  });
  return Math.max(lastToGo + 1, byLastUse.length - MAX_CONVERSATIONS);
}
