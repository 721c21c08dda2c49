import { isDeepStrictEqual } from "node:util";
import { messageOf, objectOf } from "@toolyard/base";
import { type Entry, tomlLinesOf } from "@toolyard/clients";
import { ConfigError, lineEndOf } from "@toolyard/config";
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";

/** Changes the table `[key.name]` of a TOML file, and leaves the rest of its text as it is. */
export function editTomlEntry(
  text: string,
  file: string,
  [key, name]: [string, string],
  change: (entry: Entry) => Entry | undefined,
): string {
  const program = parse(text, file);
  const current = entryIn(program, key, name);
  const wanted = change(current ?? {});
  if (isSame(current, wanted)) return text;
  const isStale = (field: unknown): boolean => !wanted || !isSame(current?.[`${field}`], wanted[`${field}`]);
  const tables = program.body[0].body.filter(
    (node): node is AST.TOMLTable =>
      node.type === "TOMLTable" && node.resolvedKey[0] === key && node.resolvedKey[1] === name,
  );
  const own = tables.find(({ resolvedKey }) => resolvedKey.length === 2);
  const stale = tables.flatMap((table): AST.TOMLNode[] => {
    if (table === own && wanted) return table.body.filter((pair) => isStale(getStaticTOMLValue(pair.key)[0]));
    return isStale(table.resolvedKey[2]) ? [table] : [];
  });

  const eol = lineEndOf(text);
  const added = tomlLinesOf(
    Object.fromEntries(Object.entries(wanted ?? {}).filter(([field]) => isStale(field))),
  );
  const edits = stale.map(({ range: [start, end] }) => ({
    start: lineStartAt(text, start),
    end: lineEndAt(text, end),
    lines: [""],
  }));
  if (wanted) {
    const at = own ? lineEndAt(text, own.key.range[1]) : text.length;
    const lineBreak = at === 0 || text[at - 1] === "\n" ? [] : [""];
    const header = own ? [] : [...(text.trim() ? [""] : []), `[${key}.${name}]`];
    edits.push({ start: at, end: at, lines: [...lineBreak, ...header, ...added, ""] });
  }
  // From the end, so that the offsets of the earlier edits hold.
  const edited = edits
    .sort((one, other) => other.start - one.start || other.end - one.end)
    .reduce(
      (result, { start, end, lines }) => result.slice(0, start) + lines.join(eol) + result.slice(end),
      text,
    );
  if (holds(edited, key, name, wanted)) return edited;
  throw new ConfigError(
    `${file}: "${key}" is written inline or with dotted keys. Edit it by hand; --print shows the entry.`,
  );
}

function parse(text: string, file: string): AST.TOMLProgram {
  try {
    // A space in the BOM's place keeps every offset true to the file.
    return parseTOML(text.replace(/^\uFEFF/, " "), { tomlVersion: "1.1" });
  } catch (error) {
    throw new ConfigError(`${file}:${objectOf(error).lineNumber}: invalid TOML: ${messageOf(error)}`);
  }
}

function entryIn(program: AST.TOMLProgram, key: string, name: string): Entry | undefined {
  const entry = objectOf(getStaticTOMLValue(program)[key])[name];
  return entry === undefined ? undefined : objectOf(entry);
}

function holds(text: string, key: string, name: string, wanted: Entry | undefined): boolean {
  try {
    return isSame(entryIn(parse(text, ""), key, name), wanted);
  } catch {
    return false;
  }
}

/** The parser's objects have no prototype, which cloning evens out. */
function isSame(one: unknown, other: unknown): boolean {
  return isDeepStrictEqual(structuredClone(one), structuredClone(other));
}

function lineStartAt(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset) + 1, text.startsWith("\uFEFF") ? 1 : 0);
}

function lineEndAt(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}
