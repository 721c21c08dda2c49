import { type CelInput, type CelResult, celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { isUnsafeInteger, literalOf, scalarText, upToEntries } from "@toolyard/base";
import { LRUCache } from "lru-cache";

type Condition = (variables: Record<string, CelInput>) => CelResult;

const environment = celEnv({ funcs: strings });
const compiled = new LRUCache<string, Condition>(upToEntries(10_000));

/** Throws if the text is not CEL. */
export function compile(text: string): Condition {
  const condition = compiled.get(text) ?? plan(environment, parse(text));
  compiled.set(text, condition);
  return condition;
}

/** Returns a function that says whether a condition holds for these variables, or why it cannot be evaluated. */
export function evaluatorFor(values: Record<string, unknown>): (text: string) => boolean | Error {
  const variables = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, toCel(value)]));
  return (text) => {
    const result = compile(text)(variables);
    if (typeof result === "boolean" || isCelError(result)) return result;
    return new Error("it gives neither true nor false");
  };
}

/** An object becomes a Map, because CEL would take one with a key such as `$typeName` for something else. */
function toCel(value: unknown): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value === "object" && value !== null)
    return new Map(Object.entries(value).map(([key, inner]) => [scalarText(key), toCel(inner)]));
  const literal = literalOf(value);
  if (literal !== undefined)
    return literal.length <= 20 && isUnsafeInteger(literal) ? BigInt(literal) : Number(literal);
  if (typeof value === "string") return scalarText(value);
  return typeof value === "number" || typeof value === "boolean" ? value : null;
}
