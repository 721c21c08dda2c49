import {
  findServers,
  MAX_QUERY_LENGTH,
  type RegistryEntry,
  type RegistrySearchResult,
} from "@toolyard/registry";
import type { FileFlags } from "../../../options/paths.ts";
import { settingsOf } from "../../../options/settings.ts";
import { UsageError } from "../../../output/exit.ts";
import { rowsWith, table, warn } from "../../../output/print.ts";

export async function searchRegistry(
  query: string,
  flags: FileFlags,
  signal?: AbortSignal,
): Promise<RegistrySearchResult> {
  if (query.length > MAX_QUERY_LENGTH) {
    throw new UsageError(`A search takes at most ${MAX_QUERY_LENGTH} characters.`);
  }
  const { settings } = await settingsOf(flags);
  return findServers(query, settings.registryUrl, signal);
}

export function warnOfLeftOut({ leftOut }: RegistrySearchResult): void {
  const shown = leftOut.slice(0, 5);
  for (const { id, reason } of shown) warn(`${id} is left out: ${reason}.`);
  if (leftOut.length > shown.length) warn(`${leftOut.length - shown.length} more are left out.`);
}

export function entriesTable(entries: RegistryEntry[]): string {
  return table(
    entries.flatMap(({ id, source, description, summary }) => rowsWith([id, source], [description, summary])),
  );
}
