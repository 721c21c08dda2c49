import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, normalize, sep } from "node:path";
import { Failure } from "@toolyard/base";

/** Linux's own limit for one lookup. */
const MAX_LINKS = 40;
/** After these, the system could not go on through the name either. */
const DEAD_ENDS = ["ENOENT", "ENOTDIR", "EINVAL", "EACCES"];

/** Its links, such as `self/cwd`, lead each process somewhere else, so a path that enters it ends there. */
export const PROCESSES = "/proc";

/**
 * Where a path leads from the folder `from`, whether or not anything is there yet. Node's `resolve`
 * would drop `link/..` unread, and its `realpath` gives up at a link whose target is missing.
 */
export function realPath(path: string, from: string): Promise<string> {
  const unknown = (why: string): Failure => new Failure("invalid", `${path} ${why}.`);
  let links = 0;
  async function look(lookUp: Promise<string>): Promise<string | undefined> {
    const found = await lookUp.catch(({ code }) =>
      DEAD_ENDS.includes(code) ? undefined : Promise.reject(unknown(`cannot be followed (${code})`)),
    );
    // As text, such a name would be another file's.
    if (found?.includes("\uFFFD")) throw unknown("leads to a name that is not UTF-8");
    return found;
  }
  async function follow(whole: string): Promise<string> {
    const names: string[] = [];
    let root = whole;
    for (; dirname(root) !== root; root = dirname(root)) names.push(basename(root));
    let place = normalize(root);
    for (const name of names.reverse()) if (place !== PROCESSES) place = await enter(place, name);
    return place;
  }
  async function enter(folder: string, name: string): Promise<string> {
    const here = join(folder, name);
    const target = await look(readlink(here));
    // Where names ignore case, this gives the one spelling.
    if (target === undefined) return (await look(realpath(here))) ?? here;
    if (++links > MAX_LINKS) throw unknown(`leads through too many symbolic links, over ${MAX_LINKS}`);
    return follow(under(folder, target));
  }
  return follow(under(from, path));
}

/** Whether a real path is the folder, or in it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

function under(folder: string, path: string): string {
  return isAbsolute(path) ? path : folder + sep + path;
}
