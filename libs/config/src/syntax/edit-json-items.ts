import { isDeepStrictEqual } from "node:util";
import type { Node } from "jsonc-parser";
import { entryValue } from "./entry-value.ts";
import {
  commaAfter,
  endOf,
  indentAt,
  indentUnitOf,
  lineEndOf,
  nodeAt,
  removeChild,
  splice,
} from "./json-text.ts";

/** Matches if only spaces and comments are left on the line. */
const REST_OF_LINE = /^(?:[ \t]|\/\*(?:(?!\*\/).)*\*\/)*(?:\/\/.*)?(?=[\r\n])/;

type UpdateValue = (text: string, node: Node, value: unknown) => string;

/** Changes the array at `offset` one item at a time, so that each comment stays beside its item. */
export function updateItems(text: string, offset: number, wanted: unknown[], update: UpdateValue): string {
  let edited = text;
  for (let index = 0; ; ) {
    const array = nodeAt(edited, offset);
    const nodes = array.children ?? [];
    const values = nodes.map((node) => entryValue(node, edited, true));
    while (index < Math.min(nodes.length, wanted.length) && isDeepStrictEqual(values[index], wanted[index]))
      index++;
    const node = nodes[index];
    if (!node && index === wanted.length) return edited;
    const step = stepFor(values.slice(index), wanted.slice(index));
    if (!node || step === "insert") edited = insertItem(edited, array, index, wanted[index++]);
    else if (step === "remove") edited = removeChild(edited, node, nodes[index - 1]);
    else edited = update(edited, node, wanted[index++]);
  }
}

/** What to do at the first item, in which the two lists differ. */
function stepFor(current: unknown[], wanted: unknown[]): "insert" | "remove" | "replace" {
  const isStillWanted = wanted.some((item) => isDeepStrictEqual(item, current[0]));
  const comesLater = current.some((item) => isDeepStrictEqual(item, wanted[0]));
  if (isStillWanted !== comesLater) return isStillWanted ? "insert" : "remove";
  if (wanted.length === 0 || (comesLater && wanted.length < current.length)) return "remove";
  return isStillWanted && wanted.length > current.length ? "insert" : "replace";
}

/** The item goes after the comments on the previous item's line, and before those above the next item. */
function insertItem(text: string, array: Node, index: number, value: unknown): string {
  const [previous, next] = [array.children?.[index - 1], array.children?.[index]];
  const comma = previous && commaAfter(text, previous);
  const start = previous && comma === undefined ? endOf(previous) : (comma ?? array.offset) + 1;
  const item = JSON.stringify(value) + (next || comma !== undefined ? "," : "");
  const rest = REST_OF_LINE.exec(text.slice(start))?.[0];
  const outer = indentAt(text, array.offset);
  const own = indentAt(text, (next ?? previous ?? array).offset);
  const indent = own.length > outer.length ? own : outer + indentUnitOf(text);
  const inline = previous ? ` ${item}` : `${item} `;
  const at = start + (rest?.length ?? 0);
  const edited = splice(text, at, at, rest === undefined ? inline : lineEndOf(text) + indent + item);
  return previous && comma === undefined ? splice(edited, start, start, ",") : edited;
}
