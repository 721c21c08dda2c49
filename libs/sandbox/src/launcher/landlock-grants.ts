import { join } from "node:path";
import { accessAt, isLess, leastAccessIn } from "../policy/access.ts";
import type { Policy } from "../policy/plan.ts";
import { isWithin } from "../policy/real-path.ts";

export interface Grant {
  path: string;
  /** "list" shows the names in a folder and in all below it. */
  access: "list" | "read" | "write";
}

/**
 * Turns a policy into Landlock's rules, which can only allow and which hold for all below their path.
 * A folder above a protected path therefore gets only the access that is safe for that path, and each of
 * its present entries gets a rule of its own.
 */
export function grantsOf({ paths, unlisted }: Policy, namesIn: (folder: string) => string[]): Grant[] {
  function grantsAt(path: string): Grant[] {
    const [access, least] = [accessAt(paths, path), leastAccessIn(paths, path)];
    const own: Grant[] = least === "none" ? [] : [{ path, access: least }];
    if (!isLess(least, access)) return own;
    const isListable = least === "none" && !unlisted.some((folder) => isWithin(folder, path));
    const entries = namesIn(path)
      .map((name) => join(path, name))
      .filter((entry) => !paths.some((rule) => rule.path === entry));
    return [...own, ...(isListable ? [{ path, access: "list" } as const] : []), ...entries.flatMap(grantsAt)];
  }
  return paths.filter(({ link }) => !link).flatMap(({ path }) => grantsAt(path));
}
