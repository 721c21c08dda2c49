import type { Notification } from "@toolyard/mcp";
import type { ServerManifest } from "./discovery.ts";

/** What a server said outside any call. */
export type UpstreamEvent =
  | { type: "lists_changed"; server: string; holder?: string }
  | { type: "log"; affinity: string; notification: Notification }
  | ConversationManifest;

/** All that a server lists on one conversation's connection, after it has announced a change there. */
export interface ConversationManifest {
  type: "conversation_offer";
  affinity: string;
  conversation: string;
  fingerprint: string;
  offer: ServerManifest;
}

/**
 * For a `conversation_offer`, it resolves once the conversation's next request would see the lists,
 * to whether they differ from everyone's.
 */
export type OnEvent = (event: UpstreamEvent) => Promise<boolean> | undefined;
