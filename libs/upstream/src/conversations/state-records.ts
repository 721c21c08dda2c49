import { type Store, update } from "@toolyard/store";
import type { Conversation } from "../calls/call.ts";

/** A conversation that returns within this long of its last connection is told that its state is lost. */
const REMEMBERED_MS = 7 * 24 * 60 * 60_000;

/**
 * Records the servers on which each conversation may have left state. It is in the store, so that
 * whichever process opens the conversation's next connection knows that an earlier one was lost.
 */
export class StateRecords {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async has({ id }: Conversation, server: string): Promise<boolean> {
    return serversIn(await this.#store.get(keyOf(id))).includes(server);
  }

  add(conversation: Conversation, server: string): Promise<void> {
    return this.#change(conversation, (servers) => [...new Set([...servers, server])]);
  }

  remove(conversation: Conversation, server: string): Promise<void> {
    return this.#change(conversation, (servers) => servers.filter((other) => other !== server));
  }

  /** Called when a conversation ends, since its name may be used again. */
  clear(id: string): Promise<void> {
    return this.#store.delete(keyOf(id));
  }

  async #change({ id, timeoutMs }: Conversation, change: (servers: string[]) => string[]): Promise<void> {
    const apply = (stored: string | undefined): string | undefined => {
      const servers = change(serversIn(stored));
      return servers.length > 0 ? JSON.stringify(servers) : undefined;
    };
    await update(this.#store, keyOf(id), apply, timeoutMs + REMEMBERED_MS);
  }
}

function serversIn(stored: string | undefined): string[] {
  return JSON.parse(stored ?? "[]");
}

/** Workers may use only the keys that begin with `work:`. */
function keyOf(id: string): string {
  return `work:conversation:${id}`;
}
