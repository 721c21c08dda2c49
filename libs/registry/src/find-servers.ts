import { bundledEntries } from "./bundled.ts";
import type { RegistryEntry, SkippedServer } from "./entry.ts";
import { entriesOf } from "./listing-entries.ts";
import { readPages } from "./read-pages.ts";
import { type Listing, listingSchema } from "./server-json.ts";

export const MAX_QUERY_LENGTH = 200;

export interface RegistrySearchResult {
  /** Bundled servers come first, then those whose name is exactly the query. */
  entries: RegistryEntry[];
  leftOut: SkippedServer[];
  /** Why the registry could not be searched, or not to the end. */
  problem?: string;
}

/** The bundled servers that match every word. A caller can show these while it waits for `findServers`. */
export function findBundled(query: string): RegistryEntry[] {
  return bundledEntries().filter((entry) => matches(entry, wordsOf(query)));
}

/** Finds the servers that match every word. With no words, it gives the bundled list and asks no registry. */
export async function findServers(
  query: string,
  registryUrl: string,
  signal?: AbortSignal,
): Promise<RegistrySearchResult> {
  const words = wordsOf(query);
  const bundled = findBundled(query);
  // The registry looks for one substring, and only in names.
  const [longest] = words.toSorted((one, other) => other.length - one.length);
  if (longest === undefined) return { entries: bundled, leftOut: [] };

  const { listings, problem } = await readPages(registryUrl, longest, { signal });
  const readable = listings.flatMap((raw) => listingSchema.safeParse(raw).data ?? []);
  const { entries, leftOut } = toEntries(readable, words);
  const isNamed = ({ name }: RegistryEntry) => name === words.join("-").toLowerCase();
  entries.sort((one, other) => Number(isNamed(other)) - Number(isNamed(one)));
  const isUnreadable = listings.length > 0 && readable.length === 0;
  const fault = isUnreadable ? `The registry at ${registryUrl} lists servers in an unknown format.` : problem;
  return { entries: [...bundled, ...entries], leftOut, ...(fault && { problem: fault }) };
}

function toEntries(listings: Listing[], words: string[]): RegistrySearchResult {
  const entries: RegistryEntry[] = [];
  const leftOut: SkippedServer[] = [];
  const seen = new Set<string>();
  for (const listing of listings) {
    const { name } = listing.server;
    const { status, isLatest } = listing._meta?.["io.modelcontextprotocol.registry/official"] ?? {};
    if (status === "deleted" || isLatest === false) continue;
    if (seen.has(name) || !matches(listing.server, words)) continue;
    seen.add(name);
    const converted = entriesOf(listing, status === "deprecated");
    if (Array.isArray(converted)) entries.push(...converted);
    else leftOut.push(converted);
  }
  return { entries, leftOut };
}

function wordsOf(query: string): string[] {
  return query.split(/\s+/).filter(Boolean);
}

function matches({ name, description }: { name: string; description: string }, words: string[]): boolean {
  const text = `${name} ${description}`.toLowerCase();
  return words.every((word) => text.includes(word.toLowerCase()));
}
