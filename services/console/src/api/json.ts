export type JsonObject = Record<string, unknown>;

declare global {
  interface JSON {
    rawJSON?(text: string): unknown;
  }
}

const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}|-0(?:\.0+)?(?![\d.])/;

/** Parses JSON. A number that a double would round keeps its digits, in browsers that support that. */
export function parseJson(text: string): unknown {
  return MAY_ROUND.test(text)
    ? parseWithExactNumbers(text, (source) => MAY_ROUND.test(source))
    : JSON.parse(text);
}

function parseWithExactNumbers(text: string, needsExact: (source: string) => boolean): unknown {
  return JSON.parse(text, (_key, value, { source = "" } = {}) =>
    typeof value === "number" && source !== "" && source !== String(value) && needsExact(source)
      ? (JSON.rawJSON?.(source) ?? value)
      : value,
  );
}

export function prettyJson(value: unknown): string {
  return JSON.stringify(value, undefined, 2);
}

/** Formats JSON for an approver, escaping every character that is invisible or could pass for another. */
export function escapedJson(value: unknown): string {
  const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return prettyJson(value).replace(/(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, spell);
}

export function objectOf(value: unknown): JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Parses arguments that the user typed. Each number is sent exactly as it was written. */
export function parseObject(text: string): JsonObject {
  const value = parseWithExactNumbers(text, () => true);
  if (text.trim().startsWith("{")) return objectOf(value);
  throw new Error("This must be one JSON object.");
}
