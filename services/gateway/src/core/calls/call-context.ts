import type { ServerConfig, Settings } from "@toolyard/config";
import type { Era } from "@toolyard/mcp";
import type { CallContext, ServerManifest } from "@toolyard/upstream";
import { originHeaders } from "../servers/views/origin.ts";
import type { Call } from "./call.ts";

/** Says whom a call or a subscription is for, so that it reaches the right connection. */
export function callContextOf(
  { principal, view, caller }: Call,
  server: ServerConfig,
  settings: Settings,
): CallContext {
  const { conversationId: id, route } = view;
  const { tracker, entry } = view.find(server.name) ?? {};
  const isOwnNode = entry?.node?.owner.person === principal.person;
  return {
    server,
    affinity: caller.affinity,
    conversation: id === undefined ? undefined : { id, timeoutMs: settings.sessionTimeoutSeconds * 1000 },
    person: route.onBehalfOf === undefined ? principal.person : `${principal.person} for ${route.onBehalfOf}`,
    era: eraFor(tracker?.manifest, route.era),
    masksCredentials: route.isForMember || (principal.role !== "admin" && !isOwnNode),
    withoutUi: !route.hasUi && tracker?.manifest?.isApp !== false,
  };
}

/** Another Toolyard sees one token for all of our callers, so these headers tell it who is calling. */
export function headersForToolyard(
  { principal, view }: Call,
  context: CallContext,
): Record<string, string> | undefined {
  const { tracker, entry } = view.get(context.server.name);
  if (!entry.node && !tracker?.manifest?.isToolyard) return undefined;
  const isOwner = context.person === principal.person && entry.node?.owner.person === principal.person;
  const person = isOwner ? undefined : context.person;
  return originHeaders(context.conversation?.id, person, context.masksCredentials === true);
}

/** Toolyard translates only when the client and the server have no era in common. */
function eraFor(manifest: ServerManifest | undefined, clientEra: Era = "modern"): Era | undefined {
  return manifest?.hasBothEras ? clientEra : manifest?.era;
}
