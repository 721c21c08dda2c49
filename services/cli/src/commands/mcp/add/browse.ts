import type { ClientFlags } from "../../../client/api-client.ts";
import { isInteractive, print, printJson, printStderr, warn } from "../../../output/print.ts";
import { addEntry } from "./add-entry.ts";
import { entriesTable, searchRegistry, warnOfLeftOut } from "./registry-search.ts";

export async function browse(words: string[], flags: ClientFlags): Promise<void> {
  const query = words.join(" ");
  if (isInteractive() && !flags.json) return pickAndAdd(query, flags);
  const found = await searchRegistry(query, flags);
  if (flags.json) printJson(found);
  else {
    if (found.entries.length > 0) print(entriesTable(found.entries));
    else if (!found.problem) printStderr("No server matches.");
    warnOfLeftOut(found);
  }
  // A script must be able to tell a partial list from a whole one.
  if (found.problem) throw new Error(found.problem);
}

async function pickAndAdd(first: string, flags: ClientFlags): Promise<void> {
  const { askForQuery, chooseEntry } = await import("./registry-prompts.ts");
  for (let query = first || (await askForQuery()); ; query = await askForQuery()) {
    const found = await searchRegistry(query, flags);
    warnOfLeftOut(found);
    if (found.problem) warn(found.problem);
    // Here --token is the gateway's, so none of the flags go to the server.
    if (found.entries.length > 0) return addEntry(await chooseEntry(found.entries), {}, flags);
    if (!found.problem) printStderr("No server matches.");
  }
}
