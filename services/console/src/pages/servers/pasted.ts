import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type JsonObject, objectOf, parseJson } from "../../api/json.ts";

/** JSON as a config file has it, with comments and trailing commas. Its outer braces may be left out. */
export function parseConfig(text: string): JsonObject {
  const whole = text.trim().startsWith('"') ? `{${text}\n}` : text;
  const errors: ParseError[] = [];
  const root = parseTree(whole, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const line = whole.slice(0, first.offset).split("\n").length;
    throw new Error(`That is not JSON: ${printParseErrorCode(first.error)} on line ${line}.`);
  }
  if (root?.type !== "object") throw new Error("An entry is one object, in { }.");
  return objectOf(parseJson(plainJsonOf(root, whole)));
}

/** Leaves out the comments and the trailing commas, and keeps each value as it is spelt. */
function plainJsonOf({ type, children, offset, length }: Node, text: string): string {
  if (!children) return text.slice(offset, offset + length);
  const parts = children.map((child) => plainJsonOf(child, text));
  if (type === "property") return parts.join(":");
  return type === "array" ? `[${parts.join()}]` : `{${parts.join()}}`;
}

/** Lines of a name, the separator and a value. */
export function pairsIn(text: string | undefined, separator: string): Record<string, string> | undefined {
  const lines = text?.split("\n").filter((line) => line.trim());
  const pairs = lines?.map((line) => {
    const at = line.indexOf(separator);
    if (at < 1) throw new Error(`Each line needs a name, then "${separator}", then a value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
  return pairs && Object.fromEntries(pairs);
}
