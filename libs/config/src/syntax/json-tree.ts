import type { Node } from "jsonc-parser";

export interface Member {
  key: string;
  /** The key, the colon and the value. */
  property: Node;
  value: Node;
}

/** An object's members in file order, repeated keys included. Any other node has none. */
export function membersOf(node: Node | undefined): Member[] {
  if (node?.type !== "object") return [];
  return (node.children ?? []).flatMap((property) => {
    const [key, value] = property.children ?? [];
    return key && value ? [{ key: String(key.value), property, value }] : [];
  });
}

/** Each fault of an entry is looked up by its key, and there can be as many faults as keys. */
const membersByKey = new WeakMap<Node, Map<string, Member>>();

/** As in `JSON.parse`, the last of a repeated key counts. */
export function memberOf(node: Node | undefined, key: string): Member | undefined {
  if (!node) return undefined;
  const members = membersByKey.get(node) ?? new Map(membersOf(node).map((member) => [member.key, member]));
  membersByKey.set(node, members);
  return members.get(key);
}

/** The members that a later one with the same key overrides. */
export function overriddenMembers(members: Member[]): Member[] {
  const last = new Map(members.map((member) => [member.key, member]));
  return members.filter((member) => last.get(member.key) !== member);
}

/** The offset of the deepest key or item that exists on the path. */
export function offsetOf(member: Member, path: PropertyKey[]): number {
  let offset = member.property.offset;
  let node: Node | undefined = member.value;
  for (const step of path) {
    const child: Member | undefined = memberOf(node, String(step));
    node = typeof step === "number" ? node?.children?.[step] : child?.value;
    offset = (child?.property ?? node)?.offset ?? offset;
  }
  return offset;
}

/** Returns a function from an offset to its line number, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  const starts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), ({ index }) => index + 1)];
  return (offset) => {
    let [low, high] = [1, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}
