import { isFailure } from "@toolyard/base";
import { type ConversationManifest, conversationIdOf, hasSameLists } from "@toolyard/upstream";
import type { Parts } from "../parts.ts";

/** Closes a conversation's connections, and forgets its lists and what it had lost. */
export async function endConversation({ dispatcher, conversationLists }: Parts, name: string): Promise<void> {
  await Promise.all([dispatcher.release(name), conversationLists.clear(conversationIdOf(name))]);
}

/** The same where nobody waits to use the name again. In an outage, the connections end when they have gone unused. */
export function dropConversation(parts: Parts, name: string): Promise<void> {
  return endConversation(parts, name).catch(() => {});
}

/** Shows a conversation what a server lists on its connection. Resolves to whether that differs from everyone's. */
export async function adoptOffer(
  { servers, conversationLists, definitionPins, log }: Parts,
  { conversation, fingerprint, offer }: ConversationManifest,
): Promise<boolean> {
  const { tracker, entry } = servers.withFingerprint(fingerprint) ?? {};
  if (!tracker?.offer || !entry?.config) return false;
  const usual = (offer.era === "legacy" && tracker.offer.legacy) || tracker.offer;
  // A list that could not be read stays as it was.
  const {
    prompts = usual.prompts,
    resources = usual.resources,
    resourceTemplates = usual.resourceTemplates,
  } = offer;
  const own = { ...offer, prompts, resources, resourceTemplates };
  const differs = !hasSameLists(own, usual);
  if (differs && entry.config.pinsDefinitions)
    await definitionPins.seeInConversation(entry.config, own.tools);
  try {
    await conversationLists.set(conversation, fingerprint, differs ? own : undefined);
  } catch (error) {
    if (!isFailure(error, "too_large")) throw error;
    log.warn(
      { server: entry.name },
      "what it added within a conversation is over the limit of 4 MiB, and is not listed",
    );
  }
  return differs;
}
