export type JsonObject = Record<string, unknown>;

declare global {
  interface JSON {
    rawJSON?(text: string): unknown;
  }
}

/** Integers beyond 2^53 keep their digits, in a browser that can do that. */
export function parseJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? (JSON.rawJSON?.(source) ?? value) : value,
  );
}

export function pretty(value: unknown): string {
  return JSON.stringify(value, undefined, 2);
}

/** For what someone is to approve: every character that could hide, or pass for another, is spelt out. */
export function exactly(value: unknown): string {
  const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return pretty(value).replace(/(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, spell);
}

export function objectOf(value: unknown): JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function parseObject(text: string): JsonObject {
  const value = parseJson(text);
  if (text.trim().startsWith("{")) return objectOf(value);
  throw new Error("This must be one JSON object.");
}
