import { Failure } from "./errors.ts";

export type JsonObject = Record<string, unknown>;

export const MAX_JSON_DEPTH = 200;
/** Objects, arrays and keys are what is slow to parse, and everyone waits while a request is parsed. */
export const MAX_REQUEST_PARTS = 500_000;

/** Integers beyond 2^53 cross the gateway as strings with this prefix, so that no digit is lost. */
const INTEGER_MARK = "\uf8fftoolyard-integer:";
/** A peer can write the mark too, so it counts only where a number in its place would be JSON. */
const MARKED = `${INTEGER_MARK}(-?[1-9]\\d{15,})`;
const MARKED_INTEGER = new RegExp(`(?<!\\\\)"${MARKED}"(?!:)`, "g");
const MARKED_VALUE = new RegExp(`^${MARKED}$`);

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, else an empty one: for reading optional parts of a message. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The value if it is a string, else an empty one. `String(value)` throws on some JSON objects. */
export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** `String(value)`, but an integer beyond 2^53 is its digits. */
export function scalarText(value: unknown): string {
  return String(value).replace(MARKED_VALUE, "$1");
}

export function parseJson(text: string, maxParts?: number): unknown {
  return JSON.parse(guardJson(text, maxParts));
}

export function stringifyJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, undefined, indent);
  return text.includes(INTEGER_MARK) ? text.replace(MARKED_INTEGER, "$1") : text;
}

/** Prepares text for `JSON.parse`: refuses absurd shapes, and marks the integers that it would round. */
export function guardJson(text: string, maxParts = Number.POSITIVE_INFINITY): string {
  let depth = 0;
  let parts = 0;
  let guarded = "";
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') {
      at = closingQuote(text, at);
    } else if (character === ":") {
      parts++;
    } else if (character === "{" || character === "[") {
      parts++;
      if (++depth > MAX_JSON_DEPTH) {
        throw new Failure("invalid", `The JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels.`);
      }
    } else if (character === "}" || character === "]") {
      depth--;
    } else if (character === "-" || (character >= "0" && character <= "9")) {
      const end = endOfNumber(text, at);
      if (end - at > 15 && isUnsafeInteger(text.slice(at, end)) && !isBeforeColon(text, end)) {
        guarded += `${text.slice(copied, at)}"${INTEGER_MARK}${text.slice(at, end)}"`;
        copied = end;
      }
      at = end - 1;
    }
  }
  if (parts > maxParts) {
    throw new Failure("too_large", `The JSON is over the limit of ${maxParts} objects, arrays and keys.`);
  }
  return copied === 0 ? text : guarded + text.slice(copied);
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function endOfNumber(text: string, start: number): number {
  let end = start + 1;
  while (end < text.length && "0123456789.eE+-".includes(text.charAt(end))) end++;
  return end;
}

/** In quotes, a number would pass for a key. */
function isBeforeColon(text: string, start: number): boolean {
  let at = start;
  while (at < text.length && " \t\r\n".includes(text.charAt(at))) at++;
  return text[at] === ":";
}

function isUnsafeInteger(literal: string): boolean {
  return /^-?[1-9]\d*$/.test(literal) && !Number.isSafeInteger(Number(literal));
}

/** A replacer with which `JSON.stringify` gives one text for a value, whatever the order of its keys. */
export function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
