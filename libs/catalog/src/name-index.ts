import type { ServerConfig } from "@toolyard/config";
import type { Listing, Named } from "./listing.ts";
import { alias, type NameRules, qualify } from "./names.ts";

/** A tool or prompt as callers know it. Its identity is its server and `definition.name`. */
export interface CatalogEntry<Definition extends Named> {
  name: string;
  server: ServerConfig;
  definition: Definition;
}

export type ServerNote = (server: string, text: string) => void;

/** Names the tools or prompts of several servers, in their order. With no rules they keep their own names. */
export function indexNames<Definition extends Named>(
  listings: Listing[],
  pick: (listing: Listing) => Definition[],
  rules: NameRules | undefined,
  note: ServerNote,
): Map<string, CatalogEntry<Definition>> {
  const entries = new Map<string, CatalogEntry<Definition>>();

  function nameOf(server: ServerConfig, original: string): string | undefined {
    if (!rules) return original;
    let { name, isAlias } = qualify(server, original, rules);
    const owner = entries.get(name)?.server;
    // A member can own a node, and must not be able to take over a name that others call.
    if (owner && owner !== server && !(owner.prefix && server.prefix) && !server.node) {
      note(server.name, `"${name}" takes the place of the one from server "${owner.name}"`);
      entries.delete(name);
    } else if (owner) {
      // With the separator "_", server a's b_c and server a_b's c would be one name.
      name = alias(server, original, rules);
      isAlias = true;
    }
    if (!isAlias) return name;
    if (rules.onInvalid === "skip" || entries.has(name)) {
      note(server.name, `"${original}" is skipped: its name would be illegal, too long or taken`);
      return undefined;
    }
    note(server.name, `"${original}" is served as "${name}"`);
    return name;
  }

  for (const listing of listings) {
    for (const definition of pick(listing)) {
      const name = nameOf(listing.server, definition.name);
      if (name !== undefined) entries.set(name, { name, server: listing.server, definition });
    }
  }
  return entries;
}
