import type { Notification } from "@toolyard/mcp";
import type { ServerManifest } from "../client/manifest.ts";

/** What a server sent outside any call. */
export type UpstreamEvent =
  | { type: "lists_changed"; server: string; holder?: string }
  | { type: "log"; affinity: string; notification: Notification }
  | ConversationManifest;

/** All that a server lists on one conversation's connection, after it has announced a change there. */
export interface ConversationManifest {
  /** Between processes, a manifest is called an offer. */
  type: "conversation_offer";
  affinity: string;
  conversation: string;
  fingerprint: string;
  offer: ServerManifest;
}

/**
 * For a `ConversationManifest`, the handler resolves once the conversation's next request would see the new
 * lists. Its value says whether they differ from the lists that other callers see.
 */
export type UpstreamEventHandler = (event: UpstreamEvent) => Promise<boolean> | undefined;
