/** JSON inside a string is read to this depth. Below it, the string is scanned as plain text. */
const MAX_NESTING = 4;
const BETWEEN_VALUES = /(?:[ \t\r\n{}[\],:]|true|false|null){0,1000}/y;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?=\s*[,\]}])/y;
const COLON = /\s*:/y;

/**
 * A text, or one of the strings and numbers in a text that is JSON. JSON is scanned and masked a value at a time,
 * so that an escape hides nothing, and a mask never takes a quote or a bracket with it.
 */
export interface Segment {
  /** For a string in JSON, this has its escapes decoded. */
  text: string;
  /** Where it is written in its parent's text. */
  start: number;
  end: number;
  isKey: boolean;
  children?: Segment[];
}

export function segmentOf(text: string, nesting = 0): Segment {
  const children = nesting < MAX_NESTING && /^\s*[{[]/.test(text) ? valuesIn(text, nesting + 1) : undefined;
  return { text, start: 0, end: text.length, isKey: false, children };
}

/** The segments that have no children, in the order in which they are written. */
export function leavesOf(segments: Segment[], leaves: Segment[] = []): Segment[] {
  for (const segment of segments) {
    if (segment.children) leavesOf(segment.children, leaves);
    else leaves.push(segment);
  }
  return leaves;
}

/** The segment's text with some leaves replaced. Everything else keeps its spelling. */
export function rewrite(segment: Segment, replacements: Map<Segment, string>): string {
  const { text, children } = segment;
  if (!children) return replacements.get(segment) ?? text;
  let [written, copied] = ["", 0];
  for (const child of children) {
    const replaced = rewrite(child, replacements);
    if (replaced === child.text) continue;
    written += text.slice(copied, child.start) + JSON.stringify(replaced);
    copied = child.end;
  }
  return written + text.slice(copied);
}

/** Gives nothing unless the text is made only of JSON's tokens. Several documents in a row will do. */
function valuesIn(json: string, nesting: number): Segment[] | undefined {
  const values: Segment[] = [];
  for (let start = 0; start < json.length; ) {
    const gap = matchAt(BETWEEN_VALUES, json, start);
    if (gap) {
      start += gap.length;
      continue;
    }
    const isString = json[start] === '"';
    const literal = isString ? stringAt(json, start) : matchAt(NUMBER, json, start);
    const text = literal && isString ? decode(literal) : literal;
    if (literal === undefined || text === undefined) return undefined;
    const end = start + literal.length;
    const isKey = matchAt(COLON, json, end) !== undefined;
    values.push({ text, start, end, isKey, children: segmentOf(text, nesting).children });
    start = end;
  }
  return values;
}

function matchAt(sticky: RegExp, text: string, at: number): string | undefined {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0];
}

function stringAt(json: string, start: number): string | undefined {
  for (let at = start + 1; at < json.length; at += json[at] === "\\" ? 2 : 1)
    if (json[at] === '"') return json.slice(start, at + 1);
  return undefined;
}

function decode(literal: string): string | undefined {
  try {
    return JSON.parse(literal);
  } catch {
    return undefined;
  }
}
