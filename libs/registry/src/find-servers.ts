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

/** Finds the servers that match every word. With no words, it gives the bundled list and asks no registry. */
export async function findServers(
  query: string,
  registryUrl: string,
  signal?: AbortSignal,
): Promise<RegistrySearchResult> {
  const words = query.split(/\s+/).filter(Boolean);
  const matches = (text: string) => words.every((word) => text.toLowerCase().includes(word.toLowerCase()));
  const bundled = bundledEntries().filter(({ name, description }) => matches(`${name} ${description}`));
  // The registry looks for one substring, and only in names.
  const [longest] = words.toSorted((one, other) => other.length - one.length);
  if (longest === undefined) return { entries: bundled, leftOut: [] };

  const { listings, problem } = await readPages(registryUrl, longest, { signal });
  const readable = listings.flatMap((raw) => listingSchema.safeParse(raw).data ?? []);
  const { entries, leftOut } = toEntries(readable, matches);
  const isNamed = ({ name }: RegistryEntry) => name === words.join("-").toLowerCase();
  entries.sort((one, other) => Number(isNamed(other)) - Number(isNamed(one)));
  const isUnreadable = listings.length > 0 && readable.length === 0;
  const fault = isUnreadable ? `The registry at ${registryUrl} lists servers in an unknown format.` : problem;
  return { entries: [...bundled, ...entries], leftOut, ...(fault && { problem: fault }) };
}

function toEntries(listings: Listing[], matches: (text: string) => boolean): RegistrySearchResult {
  const entries: RegistryEntry[] = [];
  const leftOut: SkippedServer[] = [];
  const seen = new Set<string>();
  for (const listing of listings) {
    const { name, description } = listing.server;
    const { status, isLatest } = listing._meta?.["io.modelcontextprotocol.registry/official"] ?? {};
    if (status === "deleted" || isLatest === false) continue;
    if (seen.has(name) || !matches(`${name} ${description}`)) continue;
    seen.add(name);
    const converted = entriesOf(listing, status === "deprecated");
    if (Array.isArray(converted)) entries.push(...converted);
    else leftOut.push(converted);
  }
  return { entries, leftOut };
}
