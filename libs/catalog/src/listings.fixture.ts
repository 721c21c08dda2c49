import { parseServer, type ServerConfig } from "@toolyard/config";
import { type Listing, type RawLists, toListing } from "./listing.ts";
import type { NameRules } from "./names.ts";

export const RULES: NameRules = { separator: "__", maxLength: 64, onInvalid: "rename" };
export const SEEDED = { seed: 20260728, numRuns: 300 };

export function serverOf(name: string, options: object = {}): ServerConfig {
  return parseServer(name, { command: "server", ...options }).config;
}

export function toolsNamed(...names: string[]): object[] {
  return names.map((name) => ({ name, inputSchema: { type: "object" } }));
}

/** The listing of a server with these lists, and the notes that were made about them. */
export function listingOf(
  name: string,
  lists: Partial<RawLists> = {},
  options: object = {},
): Listing & { notes: string[] } {
  const notes: string[] = [];
  const raw: RawLists = { era: "legacy", capabilities: { tools: {}, resources: {} }, tools: [], ...lists };
  return { ...toListing(serverOf(name, options), raw, (text) => notes.push(text)), notes };
}
