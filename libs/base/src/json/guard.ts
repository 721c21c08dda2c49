import { Failure } from "../errors.ts";
import {
  isNumberLiteral,
  isSameNumber,
  isUnsafeInteger,
  MARK_START,
  NUMBER_MARK,
  STRING_MARK,
} from "./marks.ts";

export const MAX_JSON_DEPTH = 200;

/**
 * The members that hold a tool's or a person's own data, or a server's entry. There a number keeps its spelling
 * too, because `1.0` and `1` differ to many languages. Elsewhere, as in an id, Toolyard may have to read
 * `1.0` as 1.
 */
const PAYLOAD_KEYS = ['"arguments"', '"structuredContent"', '"content"', '"data"', '"definition"'];
const NO_PAYLOAD = Number.POSITIVE_INFINITY;
/** A double holds every number of this many digits. */
const EXACT_DIGITS = 15;
/** No program writes a double with more characters, and converting a longer number is slow. */
const LONGEST_DOUBLE = 400;

const [QUOTE, BACKSLASH, COLON, MINUS, PLUS, DOT, ZERO, NINE] = [34, 92, 58, 45, 43, 46, 48, 57];
const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, LOWER_E, UPPER_E] = [123, 125, 91, 93, 101, 69];
const MARK_CODE = MARK_START.charCodeAt(0);
const ESCAPED_MARK = /\\u[dD][eE][aA][dD]/y;

/** Prepares text for `JSON.parse`: refuses deep nesting, and marks what would not be written back as it came. */
export function guardJson(text: string, isPayload = false): string {
  let depth = 0;
  // The depth of the object whose current member is a payload.
  let payloadDepth = isPayload ? -1 : NO_PAYLOAD;
  let lastString = 0;
  let guarded = "";
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      if (startsLikeMark(text, at + 1)) {
        guarded += text.slice(copied, at + 1) + STRING_MARK;
        copied = at + 1;
      }
      lastString = at;
      at = closingQuote(text, at);
    } else if (code === COLON) {
      if (depth <= payloadDepth) payloadDepth = isPayloadKey(text, lastString) ? depth : NO_PAYLOAD;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > MAX_JSON_DEPTH) throw tooDeep();
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      if (--depth < payloadDepth) payloadDepth = NO_PAYLOAD;
    } else if (code === MINUS || isDigit(code)) {
      const plainEnd = endOfPlainNumber(text, at);
      const end = endOfNumber(text, Math.max(plainEnd, at + 1));
      const literal = end === plainEnd && end - at <= EXACT_DIGITS ? undefined : text.slice(at, end);
      if (literal && needsMark(literal, payloadDepth !== NO_PAYLOAD) && !isBeforeColon(text, end)) {
        guarded += `${text.slice(copied, at)}"${NUMBER_MARK}${literal}"`;
        copied = end;
      }
      at = end - 1;
    }
  }
  return copied === 0 ? text : guarded + text.slice(copied);
}

export function tooDeep(): Failure {
  return new Failure("invalid", `The JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels.`);
}

function needsMark(literal: string, keepsSpelling: boolean): boolean {
  if (literal.length > LONGEST_DOUBLE) return isNumberLiteral(literal);
  if (isUnsafeInteger(literal)) return true;
  const written = String(Number(literal));
  if (written === literal || !isNumberLiteral(literal)) return false;
  return keepsSpelling || !isSameNumber(literal, written);
}

function isPayloadKey(text: string, quote: number): boolean {
  const initial = text.charCodeAt(quote + 1);
  for (const key of PAYLOAD_KEYS)
    if (key.charCodeAt(1) === initial && text.startsWith(key, quote)) return true;
  return false;
}

function startsLikeMark(text: string, start: number): boolean {
  const code = text.charCodeAt(start);
  if (code !== BACKSLASH) return code === MARK_CODE;
  ESCAPED_MARK.lastIndex = start;
  return ESCAPED_MARK.test(text);
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= NINE;
}

/** Where a number like 12 or -0.25 ends. With few digits, JavaScript writes such a number the same way. */
function endOfPlainNumber(text: string, start: number): number {
  const first = text.charCodeAt(start) === MINUS ? start + 1 : start;
  const point = endOfDigits(text, first);
  const isZero = text.charCodeAt(first) === ZERO;
  if (text.charCodeAt(point) !== DOT) return isZero && first > start ? start : point;
  const end = endOfDigits(text, point + 1);
  // JavaScript drops a last zero, and writes what is under 0.000001 with an exponent.
  const isOdd = text.charCodeAt(end - 1) === ZERO || (isZero && text.startsWith("000000", point + 1));
  return isOdd ? start : end;
}

function endOfDigits(text: string, start: number): number {
  let end = start;
  while (isDigit(text.charCodeAt(end))) end++;
  return end;
}

function endOfNumber(text: string, start: number): number {
  for (let end = endOfDigits(text, start); ; end = endOfDigits(text, end + 1)) {
    const code = text.charCodeAt(end);
    if (code !== DOT && code !== LOWER_E && code !== UPPER_E && code !== PLUS && code !== MINUS) return end;
  }
}

/** In quotes, a number would pass for a key. */
function isBeforeColon(text: string, start: number): boolean {
  let at = start;
  while (at < text.length && " \t\r\n".includes(text.charAt(at))) at++;
  return text[at] === ":";
}
