import { isDeepStrictEqual } from "node:util";
import { isObject } from "@toolyard/base";
import { createScanner, findNodeAtOffset, type Node } from "jsonc-parser";
import { entryValue } from "./entry-value.ts";
import { memberOf, membersOf } from "./json-tree.ts";
import { parseJson } from "./parse-json.ts";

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

  const ownComma = commaAfter(text, property);
  const previous = members[index - 1]?.property;
  let edited = ownComma === undefined ? text : cut(text, ownComma, ownComma + 1);
  edited = cut(edited, property.offset, endOf(property));
  const previousComma = previous && ownComma === undefined ? commaAfter(text, previous) : undefined;
  if (previousComma !== undefined) edited = cut(edited, previousComma, previousComma + 1);
  return removeMember(edited, objectOffset, key);
}

/** Gives a file that is blank, or has only comments, an object to add members to. */
export function withEmptyObject(text: string): string {
  const eol = lineEndOf(text);
  return `${text}${text.trim() === "" || text.endsWith(eol) ? "" : eol}{}${eol}`;
}

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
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

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnitOf(text)).replaceAll("\n", lineEndOf(text) + indent);
}

function nodeAt(text: string, offset: number): Node {
  const root = parseJson(text, "the edited file");
  const node = root && findNodeAtOffset(root, offset);
  if (!node) throw new Error(`no JSON value at offset ${offset}`);
  return node;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Deletes a range, and its line too when nothing else is on it. */
function cut(text: string, start: number, end: number): string {
  const lineStart = lineStartAt(text, start);
  const rest = /^[ \t]*(?:\r\n?|\n)/.exec(text.slice(end))?.[0];
  if (rest && text.slice(lineStart, start).trim() === "")
    return splice(text, lineStart, end + rest.length, "");
  return splice(text, start, end, "");
}

function splice(text: string, start: number, end: number, insert: string): string {
  return text.slice(0, start) + insert + text.slice(end);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function lineStartAt(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStartAt(text, offset), offset))?.[0] ?? "";
}

function indentUnitOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}
