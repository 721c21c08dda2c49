import { createScanner, findNodeAtOffset, type Node } from "jsonc-parser";
import { parseJson } from "./parse-json.ts";

// The small changes to a JSON file's text that edits of its objects and arrays are made of.

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

/** Removes an item or a member, with its comma. `previous` is the one before it. */
export function removeChild(text: string, child: Node, previous: Node | undefined): string {
  const ownComma = commaAfter(text, child);
  let edited = ownComma === undefined ? text : cut(text, ownComma, ownComma + 1);
  edited = cut(edited, child.offset, endOf(child));
  const previousComma = previous && ownComma === undefined ? commaAfter(text, previous) : undefined;
  return previousComma === undefined ? edited : cut(edited, previousComma, previousComma + 1);
}

export function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnitOf(text)).replaceAll("\n", lineEndOf(text) + indent);
}

export function nodeAt(text: string, offset: number): Node {
  const root = parseJson(text, "the edited file");
  const node = root && findNodeAtOffset(root, offset);
  if (!node) throw new Error(`no JSON value at offset ${offset}`);
  return node;
}

export function commaAfter(text: string, node: Node): number | undefined {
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

export function splice(text: string, start: number, end: number, insert: string): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function endOf(node: Node): number {
  return node.offset + node.length;
}

function lineStartAt(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStartAt(text, offset), offset))?.[0] ?? "";
}

export function indentUnitOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}
