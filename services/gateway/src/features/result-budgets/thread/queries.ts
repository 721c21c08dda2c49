import { type JSONValue, search as searchJson } from "@jmespath-community/jmespath";
import { guardJson, literalOf, messageOf, textBetween, truncate } from "@toolyard/base";
import type { ResultQuery } from "../result-tool.ts";
import { type ResultDocument, writeJson } from "./document.ts";
import { shapeOf } from "./shape.ts";

/** Room for the sentences around a page. */
const NOTES_BYTES = 450;
const MAX_SHAPE_LENGTH = 2000;
const CONTEXT_LENGTH = 100;
const LONG_INTEGER = /`\s*(-?\d{16,})\s*`/g;

/** The result's shape and its beginning, which leave room in the budget for the sentences that the gateway adds. */
export function summarise({ text, json }: ResultDocument, maxBytes: number): string {
  const shape =
    json === undefined
      ? `It is text of ${text.split("\n").length} lines.`
      : `It is JSON of this shape: ${shapeOf(json, Math.min(MAX_SHAPE_LENGTH, maxBytes / 6))}`;
  // The model has yet to say what it wants, so the beginning takes only part of the budget.
  const room = Math.min(maxBytes / 2, maxBytes - Buffer.byteLength(shape));
  return `${shape}\nIt begins:\n${pageOf(text, 0, room)}`;
}

/** Answers a call of `tool_result`. It throws if the query cannot be answered. */
export function answer(
  document: ResultDocument,
  { offset = 0, search, select }: ResultQuery,
  maxBytes: number,
): string {
  const text = select ? selectFrom(document, select) : document.text;
  if (offset > text.length) throw new Error(`The offset is past the end, which is at ${text.length}.`);
  return search ? matchesIn(text, search, offset, maxBytes) : pageOf(text, offset, maxBytes);
}

function pageOf(text: string, offset: number, maxBytes: number): string {
  const room = Math.floor(maxBytes - NOTES_BYTES);
  const longest = truncate(text.slice(offset, offset + room + 1), room);
  const end = offset + textBetween(Buffer.from(longest), 0, room).length;
  const page = text.slice(offset, end);
  return end === text.length
    ? page
    : `${page}\n[${text.length - end} more characters. Go on with offset ${end}.]`;
}

function matchesIn(text: string, wanted: string, offset: number, maxBytes: number): string {
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
  pattern.lastIndex = offset;
  const lines: string[] = [];
  let [count, room, shownUpTo, next] = [0, maxBytes - NOTES_BYTES, 0, 0];
  for (const { index } of text.matchAll(pattern)) {
    count++;
    if (next > 0 || index + wanted.length <= shownUpTo) continue;
    const start = Math.max(Math.min(shownUpTo, index), index - CONTEXT_LENGTH);
    const end = index + Math.min(wanted.length, CONTEXT_LENGTH) + CONTEXT_LENGTH;
    const line = `At ${start}: ${text.slice(start, end).toWellFormed()}`;
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) next = index;
    else lines.push(line);
    shownUpTo = end;
  }
  const rest = next > 0 ? [`[More follow. Go on with offset ${next}.]`] : [];
  return [`${count} ${count === 1 ? "match" : "matches"}.`, ...lines, ...rest].join("\n");
}

function selectFrom({ json }: ResultDocument, expression: string): string {
  if (json === undefined)
    throw new Error("The result is not JSON, so there is nothing to select. Use search or offset.");
  // The data holds a long integer as a marked string, so a literal must be the same to equal it.
  const exact = expression.replace(LONG_INTEGER, (_all, digits) => `\`${guardJson(digits)}\``);
  try {
    // The value came from JSON.parse.
    const selected = searchJson(json as JSONValue, exact);
    return typeof selected === "string" ? (literalOf(selected) ?? selected) : writeJson(selected);
  } catch (error) {
    throw new Error(`The JMESPath expression failed: ${truncate(messageOf(error), 300)}`);
  }
}
