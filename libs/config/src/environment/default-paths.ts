import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Env } from "./env.ts";

export function defaultPaths(env: Env): { servers: string; settings: string; dataDir: string } {
  const home = homeFolder(env);
  const config = baseFolder(env.XDG_CONFIG_HOME, join(home, ".config"));
  const data = baseFolder(env.XDG_DATA_HOME, join(home, ".local", "share"));
  return {
    servers: join(config, "toolyard", "mcp.json"),
    settings: join(config, "toolyard", "config.yaml"),
    dataDir: join(data, "toolyard"),
  };
}

export function homeFolder(env: Env): string {
  return env.HOME || env.USERPROFILE || homedir();
}

/** Expands a leading `~`, which a shell would have done had the path not been quoted or written in a file. */
export function expandHome(path: string, env: Env): string {
  return path.replace(/^~(?=$|[/\\])/, () => homeFolder(env));
}

/** The XDG Base Directory specification says to ignore an empty or relative value. */
function baseFolder(value: string | undefined, fallback: string): string {
  return value && isAbsolute(value) ? value : fallback;
}
