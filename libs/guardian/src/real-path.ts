import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, normalize, sep } from "node:path";
import { Failure } from "@toolyard/base";

/** Linux follows at most this many links in one lookup. */
const MAX_LINKS = 40;
/** These errors mean that the system could not follow the name either. */
const UNRESOLVABLE_CODES = ["ENOENT", "ENOTDIR", "EINVAL", "EACCES"];

/** Links such as `/proc/self/cwd` differ for each process, so a path is not resolved past this folder. */
export const PROC_FOLDER = "/proc";

/**
 * Resolves a path from the folder `from`, whether or not the file exists. Node's `resolve` would drop `link/..`
 * without reading the link, and its `realpath` fails at a link whose target is missing.
 */
export function realPath(path: string, from: string): Promise<string> {
  const invalidPath = (why: string): Failure => new Failure("invalid", `${path} ${why}.`);
  let links = 0;
  async function tryLookUp(lookUp: Promise<string>): Promise<string | undefined> {
    const found = await lookUp.catch(({ code }) =>
      UNRESOLVABLE_CODES.includes(code)
        ? undefined
        : Promise.reject(invalidPath(`cannot be followed (${code})`)),
    );
    // Once decoded, a name that is not UTF-8 would refer to a different file.
    if (found?.includes("\uFFFD")) throw invalidPath("leads to a name that is not UTF-8");
    return found;
  }
  async function follow(whole: string): Promise<string> {
    const names: string[] = [];
    let root = whole;
    for (; dirname(root) !== root; root = dirname(root)) names.push(basename(root));
    let current = normalize(root);
    for (const name of names.reverse()) if (current !== PROC_FOLDER) current = await enter(current, name);
    return current;
  }
  async function enter(folder: string, name: string): Promise<string> {
    const here = join(folder, name);
    const target = await tryLookUp(readlink(here));
    // On a file system that ignores case, `realpath` returns the canonical spelling.
    if (target === undefined) return (await tryLookUp(realpath(here))) ?? here;
    if (++links > MAX_LINKS) throw invalidPath(`leads through too many symbolic links, over ${MAX_LINKS}`);
    return follow(joinUnresolved(folder, target));
  }
  return follow(joinUnresolved(from, path));
}

/** Whether a real path is the folder, or in it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

function joinUnresolved(folder: string, path: string): string {
  return isAbsolute(path) ? path : folder + sep + path;
}
