import { isDeepStrictEqual } from "node:util";
import { isObject } from "@toolyard/base";
import { type Node, stripComments } from "jsonc-parser";
import { updateItems } from "./edit-json-items.ts";
import { entryValue } from "./entry-value.ts";
import {
  commaAfter,
  endOf,
  indentAt,
  indentUnitOf,
  lineEndOf,
  nodeAt,
  removeChild,
  render,
  splice,
} from "./json-text.ts";
import { memberOf, membersOf } from "./json-tree.ts";

// jsonc-parser's own `modify` deletes the comments next to a removed member and reformats its neighbours.
// These edits name an object by its offset, which an edit inside that object never moves.

/** Adds a member or updates it, touching only the parts of its value that differ. */
export function setMember(text: string, objectOffset: number, key: string, value: unknown): string {
  const object = nodeAt(text, objectOffset);
  const member = memberOf(object, key);
  return member ? updateValue(text, member.value, value) : appendMember(text, object, key, value);
}

/** Removes every member with this key. Comments outside it stay. */
export function removeMember(text: string, objectOffset: number, key: string): string {
  const members = membersOf(nodeAt(text, objectOffset));
  const index = members.findIndex((member) => member.key === key);
  const property = members[index]?.property;
  if (!property) return text;
  return removeMember(removeChild(text, property, members[index - 1]?.property), objectOffset, key);
}

/** Gives a file that is blank, or has only comments, an object to add members to. */
export function withEmptyObject(text: string): string {
  const eol = lineEndOf(text);
  return `${text}${text.trim() === "" || text.endsWith(eol) ? "" : eol}{}${eol}`;
}

function updateValue(text: string, node: Node, value: unknown): string {
  if (isDeepStrictEqual(entryValue(node, text), value)) return text;
  let edited = text;
  if (node.type === "object" && isObject(value)) {
    for (const [key, item] of Object.entries(value)) edited = setMember(edited, node.offset, key, item);
    for (const { key } of membersOf(node)) {
      if (!Object.hasOwn(value, key)) edited = removeMember(edited, node.offset, key);
    }
    return edited;
  }
  const source = text.slice(node.offset, endOf(node));
  if (node.type === "array" && Array.isArray(value) && stripComments(source) !== source)
    return updateItems(text, node.offset, value, updateValue);
  if (node.type === "array" && Array.isArray(value) && node.children?.length === value.length) {
    // From the end, so that the offsets of the earlier items hold.
    return node.children.reduceRight((result, item, index) => updateValue(result, item, value[index]), text);
  }
  return splice(text, node.offset, endOf(node), render(text, value, indentAt(text, node.offset)));
}

function appendMember(text: string, object: Node, key: string, value: unknown): string {
  const eol = lineEndOf(text);
  const outer = indentAt(text, object.offset);
  const last = membersOf(object).at(-1)?.property;
  const lastIndent = last ? indentAt(text, last.offset) : outer;
  const indent = lastIndent.length > outer.length ? lastIndent : outer + indentUnitOf(text);
  const trailingComma = last !== undefined && commaAfter(text, last) !== undefined;

  const close = endOf(object) - 1;
  const contentEnd = text.slice(0, close).trimEnd().length;
  const gap = text.slice(contentEnd, close);
  const member = `${JSON.stringify(key)}: ${render(text, value, indent)}${trailingComma ? "," : ""}`;
  const beforeClose = /[\r\n]/.test(gap) ? gap : eol + outer;
  const edited = splice(text, contentEnd, close, eol + indent + member + beforeClose);
  return last && !trailingComma ? splice(edited, endOf(last), endOf(last), ",") : edited;
}
