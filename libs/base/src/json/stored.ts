import { sortKeys } from "./json.ts";
import { isUnsafeInteger, literalOf, NUMBER_MARK, rounded } from "./marks.ts";

/** Release 0.1.0 stored an integer beyond 2^53 as a string with this prefix, and rounded other numbers. */
const OLD_MARK = "\uf8fftoolyard-integer:";
const OLD_INTEGER = new RegExp(String.raw`(?<!\\)"${OLD_MARK}(-?[1-9]\d{15,})"(?!:)`, "g");
/** That release never escaped the prefix, so the escape tells a string from one of its integers. */
const ESCAPED_OLD_MARK = String.raw`\uf8fftoolyard-integer:`;

/** The format of a stored record that holds what a client or a server sent. */
export const storedJson: Pick<JSON, "parse"> & { stringify(value: unknown): string } = {
  stringify: (value) => JSON.stringify(value).replaceAll(OLD_MARK, ESCAPED_OLD_MARK),
  parse: (text) =>
    JSON.parse(text.includes(OLD_MARK) ? text.replace(OLD_INTEGER, `"${NUMBER_MARK}$1"`) : text),
};

/** Writes a value for hashing. Keys are sorted and numbers keep one format, so stored digests stay valid. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (key, inner) => {
    const literal = literalOf(inner);
    return literal && isUnsafeInteger(literal) ? OLD_MARK + literal : sortKeys(key, rounded(inner));
  });
}
