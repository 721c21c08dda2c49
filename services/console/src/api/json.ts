export type JsonObject = Record<string, unknown>;

declare global {
  interface JSON {
    rawJSON?(text: string): unknown;
    isRawJSON?(value: unknown): boolean;
  }
}

/** A number that JavaScript might write in another way, such as `1.10`, `1e3` or one of many digits. */
const MAY_CHANGE = /[:[,]\s*(?:-?[\d.]{16}|-?\d+\.\d*0(?!\d)|-?[\d.]+[eE]|-0(?![\d.])|-?0\.0{6})/;

/** Parses JSON so that each number is written again as it came. Such a number is then not of the type `number`. */
export function parseJson(text: string): unknown {
  if (!MAY_CHANGE.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, { source = String(value) } = {}) =>
    typeof value === "number" && source !== String(value) ? (JSON.rawJSON?.(source) ?? value) : value,
  );
}

/** The nearest double to a number from `parseJson`, or NaN for any other value. */
export function numberOf(value: unknown): number {
  return typeof value === "number" || JSON.isRawJSON?.(value) ? Number(JSON.stringify(value)) : Number.NaN;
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
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject && !JSON.isRawJSON?.(value) ? { ...value } : {};
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
