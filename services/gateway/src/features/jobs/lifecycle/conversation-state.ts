import { Failure } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import { serversWithState } from "@toolyard/upstream";
import type { View } from "../../../core/servers/views/view.ts";

/** The servers on which a conversation had state when one of its calls became a job. */
export interface ConversationState {
  conversationId: string;
  servers: string[];
}

export async function stateOf(
  store: Store,
  { conversationId }: View,
): Promise<ConversationState | undefined> {
  if (!conversationId) return undefined;
  const servers = await serversWithState(store, conversationId);
  return servers.length > 0 ? { conversationId, servers } : undefined;
}

/** A job can outlast its conversation, and must not then run on a new connection that lacks the state. */
export async function requireStateKept(
  store: Store,
  state: ConversationState | undefined,
  server: string,
): Promise<void> {
  if (!state?.servers.includes(server)) return;
  if ((await serversWithState(store, state.conversationId)).includes(server)) return;
  throw new Failure(
    "state_lost",
    `Nothing was run, because the conversation's state on "${server}" ended while the call waited.`,
  );
}
