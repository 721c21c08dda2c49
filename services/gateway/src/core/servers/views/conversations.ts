import { isFailure } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { Logger } from "@toolyard/telemetry";
import {
  type ConversationManifest,
  conversationIdOf,
  fingerprint,
  hasSameLists,
  variantOf,
  withMissingLists,
} from "@toolyard/upstream";
import type { AcceptedDefinitions } from "../state/accepted-definitions.ts";
import type { Servers } from "../state/servers.ts";
import type { ConversationLists } from "./conversation-lists.ts";

interface ConversationsDeps {
  dispatcher: Dispatcher;
  servers: Servers;
  lists: ConversationLists;
  acceptedDefinitions: AcceptedDefinitions;
  log: Logger;
}

export type Conversations = ReturnType<typeof createConversations>;

/** Ends conversations, and keeps what servers list within them. */
export function createConversations(deps: ConversationsDeps) {
  const { dispatcher, lists, servers, acceptedDefinitions, log } = deps;

  /** Closes a conversation's connections, and forgets its lists and any state that it had lost. */
  async function end(name: string): Promise<void> {
    await Promise.all([dispatcher.release(name), lists.clear(conversationIdOf(name))]);
  }

  /** Like `end`, but never rejects. During an outage, the connections close once they have gone unused. */
  function tryToEnd(name: string): Promise<void> {
    return end(name).catch(() => {});
  }

  /** Saves what a server lists on one conversation's connection. Resolves to whether others see different lists. */
  async function saveManifest({ conversation, fingerprint, offer }: ConversationManifest): Promise<boolean> {
    const { tracker, entry } = servers.byFingerprint(fingerprint) ?? {};
    if (!tracker?.manifest || !entry?.config) return false;
    const usual = variantOf(tracker.manifest, offer.era);
    const own = withMissingLists(offer, usual);
    const differs = !hasSameLists(own, usual);
    if (differs && entry.config.pinsDefinitions)
      await acceptedDefinitions.recordListedInConversation(entry.config, own.tools);
    try {
      await lists.set(conversation, fingerprint, differs ? own : undefined);
    } catch (error) {
      if (!isFailure(error, "too_large")) throw error;
      log.warn(
        { server: entry.name },
        "what it added within a conversation is over the limit of 4 MiB, and is not listed",
      );
    }
    return differs;
  }

  /** Forgets the tools that a server had added on a connection which is now lost. */
  function forgetManifest(conversationId: string, server: ServerConfig): Promise<void> {
    return lists.set(conversationId, fingerprint(server)).catch(() => {});
  }

  return { end, tryToEnd, saveManifest, forgetManifest };
}
