import { objectOf } from "@toolyard/base";
import { readServers } from "@toolyard/config";
import { ApiError, type ClientFlags, withApi } from "../../../client/api-client.ts";
import { ExitCode, UsageError } from "../../../output/exit.ts";
import { print, printStderr } from "../../../output/print.ts";
import { saveServer } from "./save.ts";

export async function importServers(file: string, flags: ClientFlags & { force?: boolean }): Promise<void> {
  const source = await readServers(file);
  if (!source) throw new Error(`There is no file ${file}.`);
  if (source.entries.length === 0) throw new Error(`There are no servers in ${file}.`);

  await withApi(flags, async (api) => {
    for (const entry of source.entries) {
      const { name } = entry;
      try {
        if (!entry.config) throw new UsageError(entry.error);
        // Some hosts switch a server off outside its entry.
        const disabled = entry.config.disabled && { disabled: true };
        const definition = { ...objectOf(entry.definition), ...disabled };
        const saved = await saveServer(api, name, definition, flags.force);
        print(saved ? `Added "${name}".` : `Kept the "${name}" that you have. --force replaces it.`);
      } catch (error) {
        const isInvalid = error instanceof ApiError && error.code === "invalid";
        // Any other error would affect every entry, and so ends the import.
        if (!isInvalid && !(error instanceof UsageError)) throw error;
        printStderr(`error: ${error.message}`);
        process.exitCode = ExitCode.failed;
      }
    }
  });
}
