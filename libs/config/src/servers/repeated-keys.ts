import type { Node } from "jsonc-parser";
import { type Finding, quotePath, warningAt } from "../errors/problem.ts";
import { membersOf, overriddenMembers } from "../syntax/json-tree.ts";

/** Warns of each key that appears twice in an entry, at any depth. */
export function repeatedKeys(node: Node, path: string[]): Finding[] {
  const members = membersOf(node);
  const repeated = overriddenMembers(members).map(({ key }) => [...path, key]);
  return [
    ...repeated.map((at) => warningAt(at, `${quotePath(at)} appears twice, and only this one is used`)),
    ...members.flatMap(({ key, value }) => repeatedKeys(value, [...path, key])),
  ];
}
