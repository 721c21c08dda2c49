import { guardJson } from "./guard.ts";
import { unmarkJson, WRITTEN_RAW_MARK } from "./marks.ts";
import { collectRaw, RawJson } from "./raw.ts";

export type JsonObject = Record<string, unknown>;

const NO_FIELDS = {};

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof RawJson);
}

/** Whether the value is an object, parsed or raw. */
export function holdsObject(value: unknown): value is JsonObject | RawJson {
  return isObject(value) || (value instanceof RawJson && value.isObject);
}

/** The value if it is an object, else an empty one: for reading optional parts of a message. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The value if it is a string, else an empty one. `String(value)` throws on some JSON objects. */
export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** With `stringifyJson`, this relays every string and number unchanged. */
export function parseJson(text: string): unknown {
  return JSON.parse(guardJson(text));
}

/** For a tool's arguments that come without a message around them. Every number keeps its spelling. */
export function parsePayload(text: string): unknown {
  return JSON.parse(guardJson(text, true));
}

export function stringifyJson(value: unknown, indent?: number): string {
  return encodeJson(value, indent).join("");
}

/** A value's JSON in pieces, among which its raw values' bytes are neither decoded nor copied. */
export function encodeJson(value: unknown, indent?: number): Array<string | Buffer> {
  const { text, raws } = collectRaw(() => JSON.stringify(value, undefined, indent));
  if (raws.length === 0) return [unmarkJson(text)];
  return text
    .split(WRITTEN_RAW_MARK)
    .flatMap((between, index) => [unmarkJson(between), raws[index]?.bytes ?? ""]);
}

/** A value's JSON in one piece, for the body of a request or a reply. */
export function jsonBytes(value: unknown): Buffer<ArrayBuffer> {
  return Buffer.concat(
    encodeJson(value).map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)),
  );
}

/** A replacer with which `JSON.stringify` gives one text for a value, whatever the order of its keys. */
export function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

/**
 * `{ ...object, ...fields }`, for code that each call runs. On Node 20, a spread that is followed by new keys makes
 * a new hidden class every time, which is slow and fills the old generation.
 */
export function withFields<Base extends object, Fields extends object>(
  object: Base,
  fields: Fields,
): Omit<Base, keyof Fields> & Fields {
  // Only a literal's first spread has that fault. `Object.assign` would not copy a key named `__proto__` as data.
  return { ...NO_FIELDS, ...object, ...fields };
}
