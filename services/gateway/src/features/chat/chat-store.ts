import { Failure } from "@toolyard/base";
import type { WorkingSet } from "@toolyard/catalog";
import type { Message } from "@toolyard/models";
import type { Store, Vault } from "@toolyard/store";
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

/** An account's chats, the least recently used first. */
type ChatIndex = Array<{ key: string; characters: number }>;

export const EMPTY_CHAT: StoredChat = { tools: { allow: ["*"], deny: [] }, messages: [], workingSet: [] };

export type ChatStore = ReturnType<typeof createChatStore>;

/** Stores chats, sealed. Each belongs to one token, since a narrower token must not read a wider one's results. */
export function createChatStore(store: Store, vault: Vault, keepMs: number) {
  async function get(account: Account, id: string): Promise<StoredChat> {
    const conversation = await vault.read<StoredChat>(keyOf(account, id));
    if (conversation) return conversation;
    throw new Failure("not_found", "There is no such conversation. It may have expired; start a new one.");
  }

  /** Changes the chat atomically, so that two turns at once lose nothing. `known` is used if none is stored. */
  async function change(
    account: Account,
    id: string,
    known: StoredChat,
    edit: (stored: StoredChat) => StoredChat,
  ): Promise<void> {
    const key = keyOf(account, id);
    const saved = await vault.change<StoredChat>(key, (stored = known) => edit(stored), keepMs);
    const latest = { key, characters: JSON.stringify(saved).length };
    let dropped: ChatIndex = [];
    await vault.change<ChatIndex>(
      `chats:${account.id}`,
      (before = []) => {
        const index = [...before.filter((one) => one.key !== key), latest];
        dropped = index.splice(0, countOverLimit(index));
        return index;
      },
      keepMs,
    );
    for (const one of dropped) await store.delete(one.key);
  }

  return { get, change };
}

function countOverLimit(index: ChatIndex): number {
  let total = 0;
  const lastToGo = index.findLastIndex(({ characters }) => {
    total += characters;
    return total > MAX_CHARACTERS;
  });
  return Math.max(lastToGo + 1, index.length - MAX_CONVERSATIONS);
}

function keyOf({ credential }: Account, id: string): string {
  return `chat:${id}:${credential}`;
}
