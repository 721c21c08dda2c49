import { type Store, update } from "@toolyard/store";
import type { Conversation } from "../calls/call.ts";

/** A conversation that returns within this long of its last connection is told that its state is lost. */
const REMEMBERED_MS = 7 * 24 * 60 * 60_000;

/**
 * The record that a conversation may have left state on one server. It is in the store, so that
 * whichever process opens the conversation's next connection knows that an earlier one was lost.
 */
export interface StateRecord {
  server: string;
  exists(): Promise<boolean>;
  write(): Promise<void>;
  remove(): Promise<void>;
}

export function stateRecordOf(store: Store, { id, timeoutMs }: Conversation, server: string): StateRecord {
  async function change(edit: (servers: string[]) => string[]): Promise<void> {
    const apply = (stored: string | undefined): string | undefined => {
      const servers = edit(serversIn(stored));
      return servers.length > 0 ? JSON.stringify(servers) : undefined;
    };
    await update(store, keyOf(id), apply, timeoutMs + REMEMBERED_MS);
  }
  return {
    server,
    exists: async () => (await serversWithState(store, id)).includes(server),
    write: () => change((servers) => [...new Set([...servers, server])]),
    remove: () => change((servers) => servers.filter((other) => other !== server)),
  };
}

export async function serversWithState(store: Store, conversationId: string): Promise<string[]> {
  return serversIn(await store.get(keyOf(conversationId)));
}

/** Called when a conversation ends, since its name may be used again. */
export function clearStateRecords(store: Store, id: string): Promise<void> {
  return store.delete(keyOf(id));
}

function serversIn(stored: string | undefined): string[] {
  return JSON.parse(stored ?? "[]");
}

/** Workers may use only the keys that begin with `work:`. */
function keyOf(id: string): string {
  return `work:conversation:${id}`;
}
