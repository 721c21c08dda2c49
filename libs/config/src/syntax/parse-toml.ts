import { isObject, objectOf } from "@toolyard/base";
import type { Node } from "jsonc-parser";
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { fileError } from "../errors/problem.ts";
import { lineFinder } from "./json-tree.ts";

type Path = Array<string | number>;

/** What a line that does not parse most likely has. The library's own messages may quote the line. */
const STRAY_TEXT: readonly [RegExp, string][] = [
  [/\0/, "the file is not UTF-8 text (UTF-16, perhaps); save it as UTF-8"],
  [/[\u201c-\u201e\u2018\u2019]/, 'curly quotes; write straight double quotes (")'],
  [/[^\S \t\r\n]|\p{Cf}/u, "a non-breaking space or an invisible character; replace it with a plain space"],
  [/^\s*```/, "a Markdown code fence; remove the lines with ```"],
  [/^\s*(?:\/\/|;)/, "a comment must start with #"],
  [/"[^"]*\\[^"\\]/, "a single backslash inside double quotes; write each as \\\\, or use single quotes"],
  [/=\s*(?:True|False|TRUE|FALSE)\b/, "write true and false in lower case"],
  [/^[^=]*:/, 'a key is followed by a colon; write key = "value"'],
];

/** Parses TOML into the tree that JSON gives, so that the same code finds its servers and their lines. */
export function parseToml(text: string, file: string): Node {
  // A space in the BOM's place keeps every offset true to the file.
  const source = text.replace(/^\uFEFF/, " ").replace(/\r(?!\n)/g, "\n");
  const program = parse(source, file);
  const offsets = new Map<string, number>();
  for (const item of program.body[0].body) {
    const table = item.type === "TOMLTable" ? item.resolvedKey : [];
    if (item.type === "TOMLTable") noteOffset(offsets, table, item);
    for (const pair of item.type === "TOMLTable" ? item.body : [item]) {
      noteOffset(offsets, [...table, ...getStaticTOMLValue(pair.key)], pair);
    }
  }
  return nodeOf(getStaticTOMLValue(program), [], 0, offsets);
}

function parse(source: string, file: string): AST.TOMLProgram {
  try {
    return parseTOML(source, { tomlVersion: "1.1" });
  } catch (error) {
    const { index, message } = objectOf(error);
    if (typeof index !== "number") throw fileError(file, undefined, "invalid TOML: it is nested too deeply");
    const line = lineFinder(source)(index);
    const written = source.split("\n")[line - 1] ?? "";
    const cause = /multiple times/.test(String(message))
      ? "a key or a table appears twice; keep one"
      : STRAY_TEXT.find(([pattern]) => pattern.test(written))?.[1];
    const fallback = "check that text is in quotes, and that each quote and bracket is closed";
    throw fileError(file, line, `invalid TOML: ${cause ?? fallback}`);
  }
}

function noteOffset(offsets: Map<string, number>, path: Path, { range }: AST.TOMLNode): void {
  for (const length of path.keys()) {
    const key = JSON.stringify(path.slice(0, length + 1));
    if (!offsets.has(key)) offsets.set(key, range[0]);
  }
}

function nodeOf(value: unknown, path: Path, outerOffset: number, offsets: Map<string, number>): Node {
  const place = { offset: offsets.get(JSON.stringify(path)) ?? outerOffset, length: 0 };
  const child = (item: unknown, step: string | number): Node =>
    nodeOf(item, [...path, step], place.offset, offsets);
  if (Array.isArray(value)) return { ...place, type: "array", children: value.map(child) };
  if (typeof value === "number") return { ...place, type: "number", value };
  if (typeof value === "boolean") return { ...place, type: "boolean", value };
  if (value instanceof Date || !isObject(value)) return { ...place, type: "string", value: String(value) };
  const children = Object.entries(value).map(([key, item]): Node => {
    const node = child(item, key);
    const at = { offset: node.offset, length: 0 };
    return { ...at, type: "property", children: [{ ...at, type: "string", value: key }, node] };
  });
  return { ...place, type: "object", children };
}
