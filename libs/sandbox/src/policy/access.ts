import type { Access, PathRule } from "./plan.ts";
import { isWithin } from "./real-path.ts";

const RANK: Record<Access, number> = { none: 0, read: 1, write: 2 };

export function isLess(one: Access, other: Access): boolean {
  return RANK[one] < RANK[other];
}

/** `rules` must list parents before their children. */
export function accessAt(rules: PathRule[], path: string): Access {
  return rules.findLast((rule) => isWithin(path, rule.path))?.access ?? "none";
}

/** The least access to a path or anything below it. */
export function leastAccessIn(rules: PathRule[], path: string): Access {
  return rules
    .filter((rule) => isWithin(rule.path, path))
    .reduce((least, { access }) => (isLess(access, least) ? access : least), accessAt(rules, path));
}
