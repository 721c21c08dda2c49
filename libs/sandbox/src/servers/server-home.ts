import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { accessAt, leastAccessIn } from "../policy/access.ts";
import { tryMakeFolder } from "../policy/make-folder.ts";
import type { PathRule } from "../policy/plan.ts";
import { isWithin, namesIn, realPathOf, statsOf } from "../policy/real-path.ts";
import type { ServerSandboxOptions } from "./options.ts";

/** Programs add their own folders to these. */
const XDG_FOLDERS = [".cache", ".config", ".local", ".local/share", ".local/state"];

/** Package managers fail if they cannot write to these. */
const CACHES = [
  ...[".npm", ".bun", ".local/share/uv", ".local/share/pnpm"],
  ...["uv", "pip", "node", "node-gyp", "pnpm", "yarn", "deno", "go-build"].map((name) => `.cache/${name}`),
];

/** A worker keeps servers' homes in its cache, which deployments put on a volume that needs no backup. */
export function homesFolder({ isWorker, dataDir }: ServerSandboxOptions, home: string): string {
  const cached = join(home, ".cache/toolyard/homes");
  return isWorker && tryMakeFolder(cached) ? cached : join(dataDir, "homes");
}

/**
 * Makes a home folder for a server that cannot add to the real one. It links to what the server may see of
 * the real one, such as `.npmrc`, and whatever the server adds stays its own.
 */
export function prepareServerHome(homes: string, server: string, home: string, rules: PathRule[]): string {
  const own = join(homes, encodeURIComponent(server).replaceAll(".", "%2E"));
  mkdirSync(own, { recursive: true, mode: 0o700 });

  function linkEntriesOf(folder: string): void {
    for (const name of namesIn(join(home, folder))) {
      const entry = join(folder, name);
      // The server may have swapped an entry for a link, so nothing is ever added below an existing one.
      if (statsOf(join(own, entry))) continue;
      const { path } = realPathOf(join(home, entry));
      const isWritable = leastAccessIn(rules, path) === "write";
      const isVisible =
        accessAt(rules, path) !== "none" ||
        rules.some((rule) => rule.access !== "none" && isWithin(rule.path, path));
      if (!isVisible || (!isWritable && CACHES.includes(entry))) continue;
      if (isWritable || !XDG_FOLDERS.includes(entry)) {
        unlessPresent(() => symlinkSync(path, join(own, entry)));
      } else if (unlessPresent(() => mkdirSync(join(own, entry)))) {
        linkEntriesOf(entry);
      }
    }
  }

  linkEntriesOf("");
  return own;
}

/** Returns false if another process of the same server made the entry first. */
function unlessPresent(make: () => void): boolean {
  try {
    make();
    return true;
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "EEXIST") return false;
    throw error;
  }
}
