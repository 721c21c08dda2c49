// A number that JavaScript would change crosses Toolyard as a marked string, which any store or queue can carry.
// A mark starts with a lone surrogate, so no text that was decoded from UTF-8 can hold one. JSON can spell
// the surrogate with an escape, so a peer's string that starts with it gets a mark of its own.

export const MARK_START = "\udead";
/** `unmarkJson` searches for this character, which V8 rules out at once in a Latin-1 text. */
const RARE = "\uf8ff";
export const NUMBER_MARK = `${MARK_START}${RARE}number:`;
export const STRING_MARK = `${MARK_START}${RARE}string:`;
/** With a number, this is the placeholder of a `RawJson`. */
export const RAW_MARK = `${MARK_START}${RARE}raw:`;

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const WHOLE_NUMBER = new RegExp(`^${NUMBER}$`);
/** `JSON.stringify` escapes a lone surrogate. A quote with no backslash before it and one after it opens a string. */
const WRITTEN_MARK = new RegExp(String.raw`(?<!\\)"\\udead${RARE}(?:number:(${NUMBER})"(?!:)|string:)`, "g");
export const WRITTEN_RAW_MARK = new RegExp(String.raw`(?<!\\)"\\udead${RARE}raw:\d+"`);

export function isNumberLiteral(text: string): boolean {
  return WHOLE_NUMBER.test(text);
}

/** Turns the output of `JSON.stringify` into what the peer wrote. */
export function unmarkJson(text: string): string {
  return text.includes(RARE) ? text.replace(WRITTEN_MARK, (_mark, literal) => literal ?? '"') : text;
}

/** The spelling of a marked number. */
export function literalOf(value: unknown): string | undefined {
  const isMarked = typeof value === "string" && value.startsWith(NUMBER_MARK);
  return isMarked ? value.slice(NUMBER_MARK.length) : undefined;
}

/** For a value that Toolyard itself reads: the nearest double in place of a marked number. */
export function rounded(value: unknown): unknown {
  const literal = literalOf(value);
  return literal === undefined ? value : Number(literal);
}

/** `String(value)`, but a marked number or string is as the peer wrote it. */
export function scalarText(value: unknown): string {
  const text = literalOf(value) ?? String(value);
  return text.startsWith(STRING_MARK) ? text.slice(STRING_MARK.length) : text;
}

/** Whether two literals are one number, as `1.50` and `15e-1` are. */
export function isSameNumber(one: string, other: string): boolean {
  return isNumberLiteral(one) && isNumberLiteral(other) && normalForm(one) === normalForm(other);
}

/** The sign, the significant digits, and the place of the decimal point. */
function normalForm(literal: string): string {
  const [mantissa = "", exponent = "0"] = literal.split(/e/i);
  const sign = mantissa.startsWith("-") ? "-" : "";
  const [whole = "", fraction = ""] = mantissa.slice(sign.length).split(".");
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first === -1) return `${sign}0`;
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${sign}${digits.slice(first, end)}e${Number(exponent) + whole.length - first}`;
}

export function isUnsafeInteger(literal: string): boolean {
  return /^-?[1-9]\d{15,}$/.test(literal) && !Number.isSafeInteger(Number(literal));
}
