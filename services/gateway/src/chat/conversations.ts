import { randomBytes } from "node:crypto";
import type { WorkingSet } from "@toolyard/catalog";
import type { Message } from "@toolyard/models";
import { Failure } from "@toolyard/protocol";
import type { Store, Vault } from "@toolyard/store";
import type { Account } from "../access/principal.ts";

const MAX_STARTED = 1000;

/** A tool is selected if its server is among `servers`, where those are given, and the patterns allow it. */
export interface ToolSelection {
  servers?: string[];
  allow: string[];
  deny: string[];
}

export interface Conversation {
  /** Absent if it is not stored. */
  id?: string;
  model?: string;
  tools: ToolSelection;
  messages: Message[];
  workingSet: WorkingSet;
}

export const BLANK: Conversation = { tools: { allow: ["*"], deny: [] }, messages: [], workingSet: [] };

/** Each is sealed, and belongs to one credential: a narrower token must not read a wider one's results. */
export class Conversations {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #keepMs: number;

  constructor(store: Store, vault: Vault, keepMs: number) {
    this.#store = store;
    this.#vault = vault;
    this.#keepMs = keepMs;
  }

  async start(account: Account): Promise<Conversation> {
    if ((await this.#store.increment(`chats-started:${account.id}`, this.#keepMs)) > MAX_STARTED) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_STARTED} stored conversations is reached. Go on with one, or send "store": false.`,
      );
    }
    const conversation = { ...BLANK, id: randomBytes(12).toString("hex") };
    await this.add(account, conversation, []);
    return conversation;
  }

  async get(account: Account, id: string): Promise<Conversation> {
    const conversation = await this.#vault.read<Conversation>(keyOf(account, id));
    if (conversation) return conversation;
    throw new Failure("not_found", "There is no such conversation. It may have expired; start a new one.");
  }

  /** Adds a turn's messages to whatever is stored by now, so that two turns at once lose nothing. */
  async add(account: Account, conversation: Conversation, added: Message[]): Promise<void> {
    if (conversation.id === undefined) return;
    await this.#vault.change<Conversation>(
      keyOf(account, conversation.id),
      (stored = conversation) => ({ ...conversation, messages: [...stored.messages, ...added] }),
      this.#keepMs,
    );
  }
}

function keyOf({ credential }: Account, id: string): string {
  return `chat:${id}:${credential}`;
}
