import { objectOf } from "@toolyard/base";
import { readServers, type ServerEntry } from "@toolyard/config";
import { type ApiClient, ApiError, type ClientFlags, withApi } from "../../../client/api-client.ts";
import { ExitCode, UsageError } from "../../../output/exit.ts";
import { print, printStderr } from "../../../output/print.ts";
import { saveServer } from "./save.ts";

export async function importServers(file: string, flags: ClientFlags & { force?: boolean }): Promise<void> {
  const source = await readServers(file);
  if (!source) throw new Error(`There is no file ${file}.`);
  if (source.entries.length === 0) throw new Error(`There are no servers in ${file}.`);

  await withApi(flags, async (api) => {
    for (const entry of source.entries) {
      const refusal = await importServer(api, entry, flags.force);
      if (refusal === undefined) continue;
      printStderr(`error: ${refusal}`);
      process.exitCode = ExitCode.failed;
    }
  });
}

/** Resolves with the reason if only this entry is refused. Rejects on an error that would affect every entry. */
async function importServer(
  api: ApiClient,
  entry: ServerEntry,
  force?: boolean,
): Promise<string | undefined> {
  if (!entry.config) return entry.error;
  // Some hosts switch a server off outside its entry.
  const definition = { ...objectOf(entry.definition), ...(entry.config.disabled && { disabled: true }) };
  try {
    const saved = await saveServer(api, entry.name, definition, force);
    print(saved ? `Added "${entry.name}".` : `Kept the "${entry.name}" that you have. --force replaces it.`);
    return undefined;
  } catch (error) {
    if (error instanceof UsageError || (error instanceof ApiError && error.code === "invalid"))
      return error.message;
    throw error;
  }
}
