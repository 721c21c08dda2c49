import {
  bundledEntries,
  npmEntry,
  type RegistryEntry,
  type RegistrySearchResult,
  serverIdOf,
} from "@toolyard/registry";
import { parse } from "tldts";
import type { FileFlags } from "../../../options/paths.ts";
import { UsageError } from "../../../output/exit.ts";
import { isInteractive, printStderr, warn } from "../../../output/print.ts";
import type { AddableEntry } from "./add-entry.ts";
import { entriesTable, searchRegistry, warnOfLeftOut } from "./registry-search.ts";

/** Whether the word is a package or something to search for, as opposed to a URL with or without its scheme. */
export function isLookUp(word: string): boolean {
  if (word.startsWith("@") || npmEntry(word)) return true;
  const [, first] = /^(\w[\w.-]*)(?:\/[\w.-]+(?:#\w+)?)?$/.exec(word) ?? [];
  if (first === undefined) return false;
  // A registry's names start with a domain in reverse, as in com.example/weather.
  const reversed = first.split(".").reverse().join(".");
  const { isIp, isIcann } = parse(first);
  const isHost = isIp || (first.includes(".") && isIcann && !parse(reversed).isIcann);
  return !isHost;
}

/** Finds the server that the word names. Only a search needs the network. */
export async function lookUp(word: string, flags: FileFlags): Promise<AddableEntry> {
  const known = npmEntry(word) ?? bundledEntries().find(({ id }) => id === word.toLowerCase());
  if (known) return known;
  if (word.startsWith("@"))
    throw new UsageError("Write an npm package as @scope/name or @scope/name@version.");

  if (isInteractive()) printStderr("Searching the registry…");
  const found = await searchRegistry(serverIdOf(word), flags);
  const intended = found.entries.find(({ id }) => id === word) ?? onlyMatch(word, found);
  if (intended) return intended;
  warnOfLeftOut(found);
  if (found.entries.length === 0) {
    const hint = `If it is an npm package, add ${word}@latest.`;
    throw new Error(
      found.problem ??
        `No server that can be added matches "${word}". ${npmEntry(`${word}@latest`) ? hint : ""}`.trim(),
    );
  }
  if (found.problem) warn(found.problem);
  if (isInteractive()) return (await import("./registry-prompts.ts")).chooseEntry(found.entries);
  throw new Error(`"${word}" is ambiguous. Add one of these by its id:\n${entriesTable(found.entries)}`);
}

/** If the search failed in part or left a server out, the intended server may be missing, so none is chosen. */
function onlyMatch(
  word: string,
  { entries, leftOut, problem }: RegistrySearchResult,
): RegistryEntry | undefined {
  const [first] = entries;
  const servers = new Set(entries.map(({ id }) => serverIdOf(id)));
  if (problem || leftOut.length > 0 || servers.size > 1 || word.includes("/")) return undefined;
  return first?.id.toLowerCase().includes(word.toLowerCase()) ? first : undefined;
}
