import {
  CST,
  type Document,
  isMap,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  parseDocument,
  visit,
} from "yaml";
import { fileError } from "../errors/problem.ts";

const MAX_DEPTH = 64;
const QUOTE_IT = "put the value in straight quotes";

/** The library's own messages may quote the source, which may hold a secret. */
const FAULTS: Record<string, string> = {
  BAD_DQ_ESCAPE: "a single backslash inside double quotes; use single quotes",
  BAD_INDENT: "the indentation is uneven, or a bracket is not closed",
  BAD_SCALAR_START: `a value starts with a reserved character; ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `a line is indented too far, or its value has a colon; fix the indent, or ${QUOTE_IT}`,
  DUPLICATE_KEY: "a key appears twice; keep one",
  MISSING_CHAR:
    "a closing quote, a colon or the space after a colon is missing, or the indentation is uneven",
  MULTILINE_IMPLICIT_KEY:
    'a line is not "key: value"; put a space after the colon, and start comments with #',
  MULTIPLE_DOCS: "a second document starts here; remove the --- line",
  TAB_AS_INDENT: "a tab is used to indent; indent with spaces",
};

/** YAML reads these as part of a key, which would turn a setting into an unknown one. */
const STRAY_TEXT: readonly [RegExp, string][] = [
  [/\0/, "the file is not UTF-8 text (UTF-16, perhaps); save it as UTF-8"],
  [/^[ \w-]*:?[\u00a0\u2000-\u200b\u202f\u3000]/, "a non-breaking or invisible space; write a plain space"],
  [/^```/, "a Markdown code fence; remove the lines with ```"],
  [/^(?:[ \w-]*: *\[?|[ -]*)[\u201c-\u201e\u2018\u2019]/, "curly quotes; write straight quotes"],
];

export interface ParsedYaml {
  value: unknown;
  lineOf: (path: PropertyKey[]) => number | undefined;
}

export function parseYaml(text: string, file: string): ParsedYaml {
  const source = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  refuseStrayText(source, file);
  refuseDeepNesting(source, file);
  const lineCounter = new LineCounter();
  const document = parseDocument(source, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: "error",
  });
  const [error] = document.errors;
  if (error) {
    const fault = FAULTS[error.code] ?? `unexpected text; check the indentation, or ${QUOTE_IT}`;
    throw fileError(file, lineCounter.linePos(error.pos[0]).line, `invalid YAML: ${fault}`);
  }

  // A key with nothing after it, such as a section whose lines are commented out, is not set.
  // A profile's `allow` is left for the schema to refuse, since its default is everything.
  visit(document, {
    Pair: (_, { key, value }) =>
      isScalar(value) && value.value === null && String(key) !== "allow" ? visit.REMOVE : undefined,
  });
  function lineOf(path: PropertyKey[]): number | undefined {
    const offset = offsetOf(document, path);
    return offset === undefined ? undefined : lineCounter.linePos(offset).line;
  }
  try {
    return { value: document.toJS() ?? {}, lineOf };
  } catch {
    throw fileError(file, undefined, `invalid YAML: an alias (*name) cannot be resolved; ${QUOTE_IT}`);
  }
}

function refuseStrayText(source: string, file: string): void {
  for (const [index, line] of source.split("\n").entries()) {
    const stray = STRAY_TEXT.find(([pattern]) => pattern.test(line));
    if (stray) throw fileError(file, index + 1, `invalid YAML: ${stray[1]}`);
  }
}

/** The library recurses, and Node aborts if it compiles a regular expression near the end of the stack. */
function refuseDeepNesting(source: string, file: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.filter(CST.isCollection).length <= MAX_DEPTH) continue;
    const line = source.slice(0, parser.offset).split("\n").length;
    throw fileError(file, line, `nested deeper than ${MAX_DEPTH} levels`);
  }
}

function offsetOf(document: Document, path: PropertyKey[]): number | undefined {
  if (path.length === 0) return document.contents?.range?.[0];
  const parentPath = path.slice(0, -1);
  const parent = document.getIn(parentPath, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, parentPath);
}
