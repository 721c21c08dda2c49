import { findBundled, type RegistryEntry } from "@toolyard/registry";
import type { ClientFlags } from "../../../client/api-client.ts";
import { isInteractive, print, printJson, printStderr, warn } from "../../../output/print.ts";
import { addEntry } from "./add-entry.ts";
import { entriesTable, searchRegistry, warnOfLeftOut } from "./registry-search.ts";

export async function browse(words: string[], flags: ClientFlags): Promise<void> {
  const query = words.join(" ");
  if (isInteractive() && !flags.json) return pickAndAdd(query, flags);
  if (!flags.json) printEntries(findBundled(query));
  const found = await searchRegistry(query, flags);
  if (flags.json) printJson(found);
  else {
    printEntries(found.entries.filter(({ source }) => source !== "bundled"));
    if (found.entries.length === 0 && !found.problem) printStderr("No server matches.");
    warnOfLeftOut(found);
  }
  // A script must be able to tell a partial list from a whole one.
  if (found.problem) throw new Error(found.problem);
}

function printEntries(entries: RegistryEntry[]): void {
  if (entries.length > 0) print(entriesTable(entries));
}

async function pickAndAdd(first: string, flags: ClientFlags): Promise<void> {
  const { askForQuery } = await import("./registry-prompts.ts");
  for (let query = first || (await askForQuery()); ; query = await askForQuery()) {
    const chosen = await pick(query, flags);
    // Here --token is the gateway's, so none of the flags go to the server.
    if (chosen) return addEntry(chosen, {}, flags);
  }
}

/** Offers the bundled matches while the registry is being searched. Resolves with undefined if nothing matches. */
async function pick(query: string, flags: ClientFlags): Promise<RegistryEntry | undefined> {
  const { chooseEntry, chooseEntryOrMore } = await import("./registry-prompts.ts");
  const bundled = findBundled(query);
  if (query.trim() === "") return chooseEntry(bundled);
  const unneeded = new AbortController();
  const searching = searchRegistry(query, flags, unneeded.signal);
  // A failure is reported below, if the results are wanted.
  searching.catch(() => {});
  const early = bundled.length > 0 ? await chooseEntryOrMore(bundled) : undefined;
  if (early) {
    unneeded.abort();
    return early;
  }
  printStderr("Searching the registry…");
  const found = await searching;
  warnOfLeftOut(found);
  if (found.problem) warn(found.problem);
  if (found.entries.length > 0) return chooseEntry(found.entries);
  if (!found.problem) printStderr("No server matches.");
  return undefined;
}
