import { guardJson } from "./guard.ts";
import { isUnsafeInteger, literalOf, NUMBER_MARK } from "./marks.ts";

/** For code that computes with the data. Every number is a number, but an integer that a double cannot hold stays marked. */
export function parseWithExactIntegers(text: string): unknown {
  const guarded = guardJson(text);
  if (!guarded.includes(NUMBER_MARK)) return JSON.parse(guarded);
  return JSON.parse(guarded, (_key, value) => {
    const literal = literalOf(value);
    return literal === undefined || isUnsafeInteger(literal) ? value : Number(literal);
  });
}
