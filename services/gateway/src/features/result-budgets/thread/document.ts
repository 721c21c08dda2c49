import { type JsonObject, objectOf, parseWithExactIntegers, stringOf, unmarkJson } from "@toolyard/base";

/** A result as it is read: one text, and the JSON value if there is one. */
export interface ResultDocument {
  text: string;
  json?: unknown;
  /** Whether the structured content is only the text under one key, as many servers send it. */
  repeatsText: boolean;
}

/** `result` has only blocks with text. */
export function documentOf({ content, structuredContent: structured }: JsonObject): ResultDocument {
  const blocks = [content].flat().map(objectOf);
  const text = blocks
    .flatMap((block) => stringOf(block.text ?? objectOf(block.resource).text) || [])
    .join("\n");
  const [only, second] = Object.values(objectOf(structured));
  const repeatsText = only === text && second === undefined;
  const parsed = parseOrUndefined(text);
  if (structured === undefined || repeatsText) return { text, json: parsed, repeatsText };
  const written = writeJson(structured);
  const isSame = parsed !== undefined && writeJson(parsed) === written;
  return { text: isSame || !text ? written : `${text}\n${written}`, json: structured, repeatsText };
}

export function writeJson(value: unknown): string {
  return unmarkJson(JSON.stringify(value) ?? "null");
}

function parseOrUndefined(text: string): unknown {
  try {
    return parseWithExactIntegers(text);
  } catch {
    return undefined;
  }
}
