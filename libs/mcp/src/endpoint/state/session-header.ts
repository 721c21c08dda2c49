import type { JsonObject } from "@toolyard/base";
import type { Sealer } from "@toolyard/store";
import { declaresUi, UI_CAPABILITIES } from "../../apps.ts";

/** The header goes with every request, so it carries only this much of a client's capabilities. */
const MAX_CAPABILITIES_LENGTH = 500;

/** What a client said about itself in `initialize`. */
export interface Handshake {
  capabilities: JsonObject;
  clientName?: string;
}

/**
 * The value of `Mcp-Session-Id`: the session's id and, sealed to that id and its owner, the handshake. From it a
 * session that has expired can be made again, for its owner alone.
 */
export function sessionHeaderOf(sealer: Sealer, id: string, owner: string, handshake: Handshake): string {
  const { roots, sampling, elicitation } = handshake.capabilities;
  const needed = { roots, sampling, elicitation, ...(declaresUi(handshake.capabilities) && UI_CAPABILITIES) };
  const capabilities = [handshake.capabilities, needed].find(
    (part) => JSON.stringify(part).length <= MAX_CAPABILITIES_LENGTH,
  );
  return `${id}.${sealer.seal(JSON.stringify([capabilities ?? {}, handshake.clientName]), contextOf(id, owner))}`;
}

export function sessionIdIn(header: string): string {
  return header.split(".", 1)[0] ?? "";
}

export function handshakeIn(sealer: Sealer, header: string, owner: string): Handshake | undefined {
  const id = sessionIdIn(header);
  const opened = sealer.open(header.slice(id.length + 1), contextOf(id, owner));
  if (opened === undefined) return undefined;
  const [capabilities, clientName] = JSON.parse(opened);
  return { capabilities, clientName: clientName ?? undefined };
}

function contextOf(id: string, owner: string): string {
  return `session ${id} ${owner}`;
}
