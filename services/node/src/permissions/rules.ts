import { stat } from "node:fs/promises";
import { ConfigError, type Env, expandHome } from "@toolyard/config";
import {
  type Directory,
  parseShellPattern,
  realPath,
  runsArbitraryCode,
  type ShellPattern,
} from "@toolyard/guardian";

/** What the operator's flags allow, and which paths nothing can allow. Every path is a real path. */
export interface Rules {
  /** The directories in the order of their flags. The first is where relative paths start. */
  directories: Directory[];
  patterns: ShellPattern[];
  /** Toolyard's own files and folders. */
  ownPaths: string[];
  /** The folders in `ownPaths`. */
  ownFolders: string[];
}

export interface RuleOptions {
  directories: Directory[];
  shellPatterns: string[];
  ownFolders: string[];
  ownFiles: string[];
}

export async function resolveRules(
  options: RuleOptions,
  { env, cwd, isAuto }: { env: Env; cwd: string; isAuto: boolean },
  warn: (text: string) => void,
): Promise<Rules> {
  async function directoryOf({ path: given, access }: Directory): Promise<Directory> {
    const path = await realPath(expandHome(given, env), cwd);
    // An unset shell variable gives an empty argument, which must not mean the working directory.
    if (given !== "" && (await stat(path).catch(() => undefined))?.isDirectory()) return { path, access };
    throw new ConfigError(`--${access}-dir "${given}" is not a directory that exists.`);
  }

  const patterns = options.shellPatterns.map(parseShellPattern);
  const ignored = isAuto ? patterns.filter(runsArbitraryCode) : [];
  for (const { source } of ignored) {
    warn(`The pattern "${source}" can run anything, so it is ignored while the approval mode is auto.`);
  }
  const real = async (paths: string[]): Promise<string[]> => [
    ...new Set(await Promise.all(paths.map((path) => realPath(path, cwd)))),
  ];
  return {
    directories: await Promise.all(options.directories.map(directoryOf)),
    patterns: patterns.filter((pattern) => !ignored.includes(pattern)),
    ownPaths: await real([...options.ownFolders, ...options.ownFiles]),
    ownFolders: await real(options.ownFolders),
  };
}

export function formatDirectories(directories: Directory[]): string {
  return directories.map(({ path, access }) => `${path} (${access})`).join(", ") || "none";
}
