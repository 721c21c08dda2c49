import { type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { fileError } from "../errors/problem.ts";
import { lineFinder } from "./json-tree.ts";

const MAX_DEPTH = 64;
const BACKSLASH = "a single backslash in a string; in a Windows path, write each as \\\\ or /";

const FAULTS: Record<string, string> = {
  InvalidSymbol: "text that is not JSON; put keys and text in double quotes",
  InvalidNumberFormat: "a malformed number; put it in double quotes if it is text",
  UnexpectedEndOfNumber: "a malformed number; put it in double quotes if it is text",
  PropertyNameExpected: "a key in double quotes is expected; look for a stray comma or brace",
  ValueExpected: "a value is missing; look for a stray comma",
  ColonExpected: "a colon is missing after a key",
  CommaExpected: "a comma is missing before this item",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is text after the closing }; keep every server in one outer { }",
  UnexpectedEndOfComment: "a /* comment is not closed; add */",
  UnexpectedEndOfString: 'a string is not closed on its line; add the ", and write a backslash as \\\\',
  InvalidUnicode: BACKSLASH,
  InvalidEscapeCharacter: BACKSLASH,
  InvalidCharacter: "a tab or line break inside a string; remove it, or write \\t or \\n",
};

/** What an unreadable token most likely is, judged by its characters. */
const STRAY_TEXT: readonly [RegExp, string][] = [
  [/\0/, "the file is not UTF-8 text (UTF-16, perhaps); save it as UTF-8"],
  [/[\u201c-\u201e\u2018\u2019]/, 'curly quotes; write straight double quotes (")'],
  [/[\p{Zs}\p{Cf}]/u, "a non-breaking space or an invisible character; replace it with a plain space"],
  [/^'/, 'single quotes; write double quotes (")'],
  [/^#/, "a # comment; start comments with //"],
  [/^```/, "a Markdown code fence; remove the lines with ```"],
  [/^(?:\.\.\.|\u2026)/, "a ... placeholder from an example; remove it"],
  [/^(?:NaN|Infinity|undefined)$/, "NaN, Infinity or undefined; write a value, or remove the key"],
  [/^(?:True|False|None|TRUE|FALSE)$/, "write true, false and null in lower case"],
];

/** Parses JSON with comments and trailing commas. Undefined when there is no value at all. */
export function parseJson(text: string, file: string): Node | undefined {
  // A space in the BOM's place keeps every offset true to the file.
  const source = text.replace(/^\uFEFF/, " ");
  refuseDeepNesting(source, file);
  const errors: ParseError[] = [];
  const root = parseTree(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root;
  throw fileError(file, lineFinder(source)(first.offset), `invalid JSON: ${explain(first, source, root)}`);
}

function explain({ error, offset, length }: ParseError, source: string, root: Node | undefined): string {
  const code = printParseErrorCode(error);
  const token = source.slice(offset, offset + length);
  if (root?.type === "string" && token === ":") return "the outer braces are missing; put { } around it all";
  const stray = STRAY_TEXT.find(([pattern]) => pattern.test(token));
  if (code === "InvalidSymbol" && stray) return stray[1];
  return FAULTS[code] ?? code;
}

/** The parser and the code that walks its tree are recursive, so the depth is bounded first. */
function refuseDeepNesting(source: string, file: string): void {
  let depth = 0;
  function enter(_offset: number, _length: number, line: number): void {
    depth += 1;
    if (depth > MAX_DEPTH) throw fileError(file, line + 1, `nested deeper than ${MAX_DEPTH} levels`);
  }
  function leave(): void {
    depth -= 1;
  }
  visit(source, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}
