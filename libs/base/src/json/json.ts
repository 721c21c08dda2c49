import { guardJson } from "./guard.ts";
import { unmarkJson } from "./marks.ts";

export type JsonObject = Record<string, unknown>;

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

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** With `stringifyJson`, this relays every string and number unchanged. */
export function parseJson(text: string, maxParts?: number): unknown {
  return JSON.parse(guardJson(text, maxParts));
}

/** For a tool's arguments that come without a message around them. Every number keeps its spelling. */
export function parsePayload(text: string): unknown {
  return JSON.parse(guardJson(text, undefined, true));
}

export function stringifyJson(value: unknown, indent?: number): string {
  return unmarkJson(JSON.stringify(value, undefined, indent));
}

/** A replacer with which `JSON.stringify` gives one text for a value, whatever the order of its keys. */
export function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
