import type { Catalog } from "@toolyard/catalog";
import { traitsOf } from "@toolyard/clients";
import type { Caller } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import { affinityOf, type Principal } from "../../core/identity/principal.ts";
import type { View } from "../../core/servers/views/view.ts";

const PREFACE =
  "Each section below was written by the server that it names, and applies to that server alone.";
/** A modern client's chats cannot be told apart, and a long chat is compacted, so instructions are sent again after this. */
const REMEMBER_MS = 3_600_000;

export type ServerInstructions = ReturnType<typeof createServerInstructions>;

/** Servers' own instructions. Those that fit are sent when a client connects, and the others once they matter. */
export function createServerInstructions(store: Store) {
  /** The gateway's instructions, followed by the sections that fit. */
  async function onConnect(view: View, clientName: string | undefined): Promise<string | undefined> {
    const { catalog, principal, route } = view;
    const sections = [...sentOnConnect(catalog, clientName).values()];
    // A modern client has no session, and connects at the start of each chat.
    if (route.era === "modern" && sections.length < catalog.instructions.size)
      await store.delete(keyOf(principal)).catch(() => {});
    const { instructions } = catalog.description;
    return sections.length > 0 ? [instructions, PREFACE, ...sections].join("\n\n") : instructions;
  }

  /** The instructions of these servers that the caller has not had. They then count as sent. */
  async function take(
    { catalog, principal }: View,
    caller: Caller,
    servers: string[],
  ): Promise<string | undefined> {
    const sent = sentOnConnect(catalog, caller.clientName);
    const left = [...new Set(servers)].filter((name) => catalog.instructions.has(name) && !sent.has(name));
    if (left.length === 0) return undefined;
    const due = await markSent(keyOf(principal, caller), left).catch(() => []);
    return due.length > 0
      ? [PREFACE, ...due.map((name) => catalog.instructions.get(name))].join("\n\n")
      : undefined;
  }

  /** Resolves with the servers that were not marked yet. If two calls race, instructions are at worst sent twice. */
  async function markSent(key: string, servers: string[]): Promise<string[]> {
    const stored = await store.get(key);
    const marked: string[] = JSON.parse(stored ?? "[]");
    const due = servers.filter((name) => !marked.includes(name));
    if (due.length > 0)
      await store.compareAndSet(
        key,
        stored,
        JSON.stringify([...marked, ...due]),
        stored ? "keep" : REMEMBER_MS,
      );
    return due;
  }

  return { onConnect, take };
}

function sentOnConnect(
  { description, instructions }: Catalog,
  clientName: string | undefined,
): Map<string, string> {
  let room = traitsOf(clientName).instructionsLength - `${description.instructions}\n\n${PREFACE}`.length;
  const sections = new Map<string, string>();
  for (const [server, section] of instructions) {
    if (section.length + 2 > room) continue;
    room -= section.length + 2;
    sections.set(server, section);
  }
  return sections;
}

function keyOf(principal: Principal, caller?: Caller): string {
  return `instructions-sent:${caller?.session ? caller.affinity : affinityOf(principal)}`;
}
