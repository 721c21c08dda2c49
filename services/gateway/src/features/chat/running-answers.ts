import { Failure, type JsonObject, storedJson } from "@toolyard/base";
import { ChangeFeed, type Sealer, type Store, UNCHANGED, Vault } from "@toolyard/store";
import type { ShownMessage } from "./shown-messages.ts";

/** An answer whose gateway has not written for this long has been interrupted. */
export const LEASE_MS = 10_000;

export interface RunningAnswer {
  /** Tells this answer apart from the chat's next one. */
  id: string;
  /** How many messages the chat had before it. */
  after: number;
  messages: ShownMessage[];
}

/** What the user has asked of a running answer, through any replica. */
export interface AnswerCommands {
  isStopped?: boolean;
  /** The replies to its servers' questions, by the questions' ids. */
  replies?: Record<string, JsonObject>;
}

/** The answers that run in the background, sealed in the store, by their chats' keys. */
export class RunningAnswers {
  readonly commands: ChangeFeed;
  readonly #store: Store;
  readonly #vault: Vault;

  constructor(store: Store, sealer: Sealer) {
    this.commands = new ChangeFeed(store, "chat-commands");
    this.#store = store;
    this.#vault = new Vault(store, sealer, storedJson);
  }

  read(key: string): Promise<RunningAnswer | undefined> {
    return this.#vault.read(`chat-answer:${key}`);
  }

  async begin(key: string, answer: RunningAnswer): Promise<void> {
    const running = await this.#vault.change<RunningAnswer>(
      `chat-answer:${key}`,
      (other) => (other ? UNCHANGED : answer),
      LEASE_MS,
    );
    if (running !== answer)
      throw new Failure("conflict", "The model is still answering. Stop it, or wait for it.");
  }

  save(key: string, answer: RunningAnswer): Promise<void> {
    return this.#vault.write(`chat-answer:${key}`, answer, LEASE_MS);
  }

  async end(key: string): Promise<void> {
    await this.#store.delete(`chat-answer:${key}`);
  }

  async send({ id }: RunningAnswer, { isStopped, replies }: AnswerCommands): Promise<void> {
    const add = (earlier: AnswerCommands = {}): AnswerCommands => ({
      isStopped: earlier.isStopped || isStopped,
      replies: { ...replies, ...earlier.replies },
    });
    await this.#vault.change(`chat-commands:${id}`, add, LEASE_MS);
    await this.commands.announce(id);
  }

  async takeCommands({ id }: RunningAnswer): Promise<AnswerCommands> {
    return (await this.#vault.take<AnswerCommands>(`chat-commands:${id}`)) ?? {};
  }
}
