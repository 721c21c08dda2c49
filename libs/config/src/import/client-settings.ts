import { dirname, join } from "node:path";
import { objectOf } from "@toolyard/base";
import { getNodeValue } from "jsonc-parser";
import type { Origin } from "../dialects/clients/identify-client.ts";
import type { Entry } from "../dialects/entry-texts.ts";
import { homeFolder } from "../environment/default-paths.ts";
import type { Env } from "../environment/env.ts";
import { readText } from "../files/read-text.ts";
import { parseJson } from "../syntax/parse-json.ts";

/** Reads a client's other files, in which it may switch off the servers of a config or their tools. */
export function createSettingsReader(file: string, env: Env): (origin: Origin) => Promise<Entry[]> {
  const cache = new Map<string, Promise<Entry>>();
  const home = homeFolder(env);
  function read(...parts: string[]): Promise<Entry> {
    const path = join(...parts);
    const settings = cache.get(path) ?? readObject(path);
    cache.set(path, settings);
    return settings;
  }

  return async ({ client, project }) => {
    if (client === "claude-code") {
      const user = read(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json");
      if (!project) return [await user];
      const own = ["settings.json", "settings.local.json"].map((name) => read(project, ".claude", name));
      return Promise.all([user, read(env.CLAUDE_CONFIG_DIR || home, ".claude.json"), ...own]);
    }
    if (client === "gemini") {
      const folder = project ? join(env.GEMINI_CLI_HOME || home, ".gemini") : dirname(file);
      const switches = Object.entries(await read(folder, "mcp-server-enablement.json"));
      const excluded = switches
        .filter(([, state]) => objectOf(state).enabled === false)
        .map(([name]) => name);
      return [{ mcp: { excluded } }, ...(project ? [await read(folder, "settings.json")] : [])];
    }
    if (client === "opencode" && project) {
      const folder = join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
      return Promise.all(["opencode.json", "opencode.jsonc"].map((name) => read(folder, name)));
    }
    return [];
  };
}

async function readObject(path: string): Promise<Entry> {
  const root = parseJson((await readText(path)) ?? "", path);
  return objectOf(root && getNodeValue(root));
}
