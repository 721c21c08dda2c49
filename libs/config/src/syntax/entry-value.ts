import { isObject, literalOf, mapValues, scalarText } from "@toolyard/base";
import type { Node } from "jsonc-parser";
import { membersOf } from "./json-tree.ts";

const TEXT_KEYS = ["args", "command", "env", "environment", "headers", "http_headers"];

/**
 * An entry's JSON. A number that is passed on as text keeps its digits, as a string, where a double would
 * change them: an ID of 19 digits, or the version 3.10.
 */
export function entryValue(node: Node, text: string, passedAsText = false): unknown {
  if (node.type === "array") return (node.children ?? []).map((item) => entryValue(item, text, passedAsText));
  if (node.type === "object") {
    const members = membersOf(node).map(({ key, value }) => [
      key,
      entryValue(value, text, passedAsText || TEXT_KEYS.includes(key)),
    ]);
    // Unlike assignment, this makes `__proto__` an ordinary key.
    return Object.fromEntries(members);
  }
  const source = text.slice(node.offset, node.offset + node.length);
  if (node.type === "number" && passedAsText && source && String(node.value) !== source) return source;
  return node.value;
}

/** Does the same for an entry from a request's body, in which such numbers are marked. */
export function unmarkEntry(value: unknown, passedAsText = false): unknown {
  if (Array.isArray(value)) return value.map((item) => unmarkEntry(item, passedAsText));
  if (isObject(value))
    return mapValues(value, (item, key) => unmarkEntry(item, passedAsText || TEXT_KEYS.includes(key)));
  if (typeof value !== "string") return value;
  const literal = literalOf(value);
  return literal === undefined || passedAsText ? scalarText(value) : Number(literal);
}
