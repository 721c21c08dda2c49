import { MAX_JSON_DEPTH, tooDeep } from "./guard.ts";

/**
 * Says what to do with the members of a large document. A "raw" member stays as bytes. A "list" is parsed,
 * under a higher limit than the rest. An array's items have the shape of the array.
 */
export type JsonShape = "raw" | "list" | { readonly [key: string]: JsonShape };

/** Where a "raw" or "list" member is, and how many values it holds, itself included. */
export interface Span {
  kind: "raw" | "list";
  start: number;
  end: number;
  values: number;
}

/** The scan pauses after this many bytes, which take a few milliseconds. */
const STEP_BYTES = 512 * 1024;
/** No key in a shape is longer. */
const MAX_KEY_BYTES = 32;

const [TAB, LINE_FEED, RETURN, SPACE, QUOTE, PLUS, COMMA, MINUS, DOT] = [9, 10, 13, 32, 34, 43, 44, 45, 46];
const [ZERO, NINE, COLON, UPPER_E, BACKSLASH, LOWER_E, LOWER_U] = [48, 57, 58, 69, 92, 101, 117];
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [91, 93, 123, 125];
const ESCAPED = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from("0123456789abcdefABCDEF"));
const WORDS = new Map(["true", "false", "null"].map((word) => [word.charCodeAt(0), Buffer.from(word)]));

/**
 * Checks that the bytes are JSON without building any object, and yields between steps. It replaces the line
 * breaks between tokens with spaces, in place, so that any span fits on one line.
 */
export function* scanJson(
  bytes: Buffer,
  root: JsonShape,
): Generator<void, { spans: Span[]; values: number }> {
  const spans: Span[] = [];
  // For each open object or array, its closing byte and its shape.
  const closers: number[] = [];
  const shapes: Array<JsonShape | undefined> = [];
  let shape: JsonShape | undefined = root;
  let span: Span | undefined;
  let spanDepth = -1;
  let isKey = false;
  let values = 0;
  for (let at = 0, pauseAt = STEP_BYTES; ; ) {
    if (at >= pauseAt) {
      yield;
      pauseAt = at + STEP_BYTES;
    }
    const start = skipSpace(bytes, at);
    const first = bytes[start];
    if (!isKey && typeof shape === "string") {
      span = { kind: shape, start, end: start, values };
      spanDepth = closers.length;
      shape = undefined;
    }
    if (first === QUOTE) {
      at = skipText(bytes, start + 1, pauseAt);
      for (; bytes[at] !== QUOTE; at = skipText(bytes, at, pauseAt)) {
        yield;
        pauseAt = at + STEP_BYTES;
      }
      at++;
    } else if (isKey) throw notJson(start);
    else if (first !== OPEN_BRACE && first !== OPEN_BRACKET) at = skipScalar(bytes, start);
    else {
      if (closers.length === MAX_JSON_DEPTH) throw tooDeep();
      const closer = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
      at = skipSpace(bytes, start + 1);
      if (bytes[at] !== closer) {
        closers.push(closer);
        shapes.push(shape);
        isKey = first === OPEN_BRACE;
        values++;
        continue;
      }
      at++;
    }
    if (isKey) {
      shape = shape && memberShape(shape, bytes, start + 1, at - 1);
      at = skipSpace(bytes, at);
      if (bytes[at++] !== COLON) throw notJson(at - 1);
      isKey = false;
      continue;
    }
    values++;
    // A value has ended, and perhaps the objects and arrays around it.
    for (; ; closers.pop(), shapes.pop()) {
      if (span && closers.length === spanDepth) {
        spans.push({ ...span, end: at, values: values - span.values });
        span = undefined;
      }
      at = skipSpace(bytes, at);
      if (closers.length === 0 && at === bytes.length) return { spans, values };
      const closer = closers[closers.length - 1];
      const next = bytes[at++];
      if (closer === undefined || (next !== COMMA && next !== closer)) throw notJson(at - 1);
      if (next !== COMMA) continue;
      isKey = closer === CLOSE_BRACE;
      shape = shapes[shapes.length - 1];
      break;
    }
  }
}

function memberShape(shape: JsonShape, bytes: Buffer, start: number, end: number): JsonShape | undefined {
  if (typeof shape === "string" || end - start > MAX_KEY_BYTES) return undefined;
  const key = bytes.toString("latin1", start, end);
  return Object.hasOwn(shape, key) ? shape[key] : undefined;
}

function skipSpace(bytes: Buffer, start: number): number {
  for (let at = start; ; at++) {
    const byte = bytes[at];
    if (byte === LINE_FEED || byte === RETURN) bytes[at] = SPACE;
    else if (byte !== SPACE && byte !== TAB) return at;
  }
}

/** Goes through a string's inside, to its closing quote or to about `limit`. */
function skipText(bytes: Buffer, start: number, limit: number): number {
  let at = start;
  while (at < limit) {
    const byte = bytes[at] ?? 0;
    if (byte === QUOTE) break;
    if (byte < SPACE) throw notJson(at);
    at += byte === BACKSLASH ? escapeLength(bytes, at) : 1;
  }
  return at;
}

function escapeLength(bytes: Buffer, at: number): number {
  const letter = bytes[at + 1] ?? 0;
  if (letter === QUOTE || ESCAPED.has(letter)) return 2;
  if (letter !== LOWER_U) throw notJson(at);
  for (let digit = at + 2; digit < at + 6; digit++) if (!HEX_DIGITS.has(bytes[digit] ?? 0)) throw notJson(at);
  return 6;
}

function skipScalar(bytes: Buffer, start: number): number {
  const first = bytes[start] ?? 0;
  if (first > NINE) {
    const word = WORDS.get(first);
    if (word?.every((byte, index) => bytes[start + index] === byte)) return start + word.length;
    throw notJson(start);
  }
  let at = first === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : skipDigits(bytes, at);
  if (bytes[at] === DOT) at = skipDigits(bytes, at + 1);
  if (bytes[at] !== LOWER_E && bytes[at] !== UPPER_E) return at;
  return skipDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

/** There must be at least one. */
function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  for (let byte = bytes[at] ?? 0; byte >= ZERO && byte <= NINE; byte = bytes[at] ?? 0) at++;
  if (at === start) throw notJson(at);
  return at;
}

function notJson(at: number): SyntaxError {
  return new SyntaxError(`The JSON is not valid at byte ${at}.`);
}
