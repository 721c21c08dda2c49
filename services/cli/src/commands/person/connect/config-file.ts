import { existsSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { type ClientConfig, type Entry, type Machine, SERVER_NAME } from "@toolyard/clients";
import { defaultPaths, editJsonEntry, homeFolder, readText, saveFile } from "@toolyard/config";
import { editTomlEntry } from "./edit-toml.ts";
import { mergeEntry } from "./merge-entry.ts";

export function fileOf(client: ClientConfig): string {
  const files = client.files(thisMachine()).map(normalize);
  return files.reduce((chosen, next) => (existsSync(chosen) ? chosen : next));
}

export function isInstalled(client: ClientConfig): boolean {
  return [fileOf(client), client.folder?.(thisMachine()) ?? dirname(fileOf(client))].some(existsSync);
}

export async function hasEntry(client: ClientConfig): Promise<boolean> {
  let keys: string[] = [];
  await edited(client, (entry) => {
    keys = Object.keys(entry);
    return keys.length > 0 ? entry : undefined;
  });
  return keys.length > 0;
}

/** Writes the gateway's entry or, with none, removes it. Resolves to whether the file has changed. */
export async function writeEntry(client: ClientConfig, entry: Entry | undefined): Promise<boolean> {
  const [before, after] = await edited(client, (earlier) => entry && mergeEntry(earlier, entry));
  if (after !== before) await saveFile(fileOf(client), after);
  return after !== before;
}

async function edited(
  client: ClientConfig,
  change: (entry: Entry) => Entry | undefined,
): Promise<[string, string]> {
  const file = fileOf(client);
  const text = (await readText(file)) ?? "";
  return [
    text,
    (client.isToml ? editTomlEntry : editJsonEntry)(text, file, [client.key, SERVER_NAME], change),
  ];
}

export function thisMachine({ env, platform } = process): Machine {
  const [home, xdgConfig] = [homeFolder(env), dirname(dirname(defaultPaths(env).settings))];
  const appConfigs: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library", "Application Support"),
    win32: env.APPDATA || join(home, "AppData", "Roaming"),
  };
  return {
    env,
    home,
    xdgConfig,
    isWindows: platform === "win32",
    appConfig: appConfigs[platform] ?? xdgConfig,
  };
}
