import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parentsOf } from "./policy/real-path.ts";

/** Searches upwards, so that the result is the same from a chunk of the bundle and from this source file. */
function findAbove(relative: string): string | undefined {
  return parentsOf(fileURLToPath(import.meta.url))
    .map((folder) => join(folder, relative))
    .find((path) => existsSync(path));
}

/** The build makes the launcher from `launcher/main.ts`. */
export function findLauncher(): string | undefined {
  return findAbove("dist/sandbox-launcher.cjs");
}

/** The code that Toolyard and its launcher run. A server that changed it would run outside the sandbox. */
export function installationPaths(): string[] {
  const members = [findLauncher(), findAbove("node_modules/koffi")];
  return members.flatMap((path) => (path ? [dirname(path)] : []));
}
