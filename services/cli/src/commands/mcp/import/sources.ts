import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { CLIENT_CONFIGS, OTHER_CLIENT_FILES } from "@toolyard/clients";
import {
  ConfigError,
  decodeText,
  type Import,
  type ImportedServer,
  type ImportOptions,
  isClientId,
  readImport,
  readText,
} from "@toolyard/config";
import { thisMachine } from "../../person/connect/config-file.ts";

export type SourceOptions = Omit<ImportOptions, "file" | "env">;

export interface FoundServers extends Import {
  /** The client or file that each server comes from. */
  sources: Map<ImportedServer, string>;
  /** Whether the configs were searched for, and not named by the user. */
  isSearch: boolean;
  /** Whether one of the configs could not be read. */
  isIncomplete?: boolean;
}

export async function readSource(file: string, options: SourceOptions): Promise<FoundServers> {
  if (file === "-")
    return readConfig(decodeText(await buffer(process.stdin), "standard input"), "standard input", options);
  const text = await readText(file);
  if (text === undefined) throw new Error(`There is no file ${file}.`);
  return readConfig(text, file, { ...options, env: process.env });
}

export async function readConfig(
  text: string,
  file: string,
  options: Omit<ImportOptions, "file">,
): Promise<FoundServers> {
  const { servers, leftOut } = await readImport(text, { ...options, file });
  if (servers.length === 0) throw new Error([`There are no servers in ${file}.`, ...leftOut].join("\n"));
  return { servers, leftOut, sources: new Map(servers.map((server) => [server, file])), isSearch: false };
}

/** Reads each client's user-level config. One that cannot be read does not stop the others. */
export async function readInstalledClients(options: SourceOptions): Promise<FoundServers> {
  const found: FoundServers = { servers: [], leftOut: [], sources: new Map(), isSearch: true };
  for (const { id, title, files } of [...CLIENT_CONFIGS, ...OTHER_CLIENT_FILES]) {
    for (const file of files(thisMachine()).map((path) => resolve(path))) {
      try {
        const client = isClientId(id) ? id : undefined;
        const config = await readImport((await readText(file)) ?? "", {
          ...options,
          file,
          client,
          env: process.env,
        });
        found.servers.push(...config.servers);
        found.leftOut.push(...config.leftOut);
        for (const server of config.servers) found.sources.set(server, title);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        found.leftOut.push(`${error.message}; the servers of ${title} are left out`);
        found.isIncomplete = true;
      }
    }
  }
  return found;
}
