import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";

/** Linux follows at most this many links in one lookup. */
const MAX_LINKS = 40;

export interface RealPath {
  path: string;
  /** The symbolic links that lead there. */
  links: { path: string; link: string }[];
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

/** The folders above a path, nearest first. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...parentsOf(parent)];
}

/** Undefined for a path that is missing or out of this user's reach. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Resolves an absolute path as the kernel would. Its end need not exist. */
export function realPathOf(given: string): RealPath {
  const links: RealPath["links"] = [];
  const names = given.split("/");
  let path = "/";
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    path = join(path, name);
    if (links.length === MAX_LINKS || !statsOf(path)?.isSymbolicLink()) continue;
    const link = readlinkSync(path);
    links.push({ path, link });
    names.unshift(...link.split("/"));
    path = isAbsolute(link) ? "/" : dirname(path);
  }
  return { path, links };
}
