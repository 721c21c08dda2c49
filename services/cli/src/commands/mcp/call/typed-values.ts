import { isObject, type JsonObject, objectOf, parsePayload, rounded, scalarText } from "@toolyard/base";
import { UsageError } from "../../../output/exit.ts";

/** The schemas that a schema stands for: itself, its local `$ref`, and its alternatives. */
function branchesOf(schema: unknown, root: JsonObject, seen = new Set<unknown>()): JsonObject[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const { $ref } = schema;
  const path = typeof $ref === "string" && $ref.startsWith("#") ? $ref.split("/").slice(1) : undefined;
  const referred = path?.reduce<unknown>(
    (at, key) => objectOf(at)[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
  const inner = [referred, schema.anyOf, schema.oneOf, schema.allOf].flat();
  return [schema, ...inner.flatMap((branch) => branchesOf(branch, root, seen))];
}

/** The schema of each parameter that the tool names, in any of its alternatives. */
export function parametersOf(root: JsonObject): Map<string, JsonObject> {
  const parameters = new Map<string, { anyOf: unknown[] }>();
  for (const { properties } of branchesOf(root, root)) {
    for (const [key, schema] of Object.entries(objectOf(properties))) {
      parameters.set(key, { anyOf: [...(parameters.get(key)?.anyOf ?? []), schema] });
    }
  }
  return parameters;
}

/** The JSON types that a schema allows; none if it does not say. */
export function typesOf(schema: unknown, root: JsonObject): Set<string> {
  const types = branchesOf(schema, root).flatMap((branch) => {
    if (branch.type !== undefined) return [branch.type].flat().map(String);
    const values = "const" in branch ? [branch.const] : branch.enum;
    return Array.isArray(values) ? values.map(typeOf) : [];
  });
  return new Set(types);
}

/** The values that a schema lists, as they are typed. */
export function choicesOf(schema: unknown, root: JsonObject): string[] {
  return branchesOf(schema, root).flatMap((branch) =>
    Array.isArray(branch.enum) ? branch.enum.map(scalarText) : [],
  );
}

/** Converts the one or more values given for a key to the type that its schema wants. */
export function typedValue(key: string, texts: string[], schema: unknown, root: JsonObject): unknown {
  const types = typesOf(schema, root);
  const [text = ""] = texts;
  if (texts.length === 1) {
    const json = readJson(text);
    const fits =
      json && (types.size === 0 || types.has(json.type) || (json.type === "integer" && types.has("number")));
    if (fits) return types.has("integer") && !types.has("number") ? asInteger(json.value) : json.value;
    if (types.size === 0 || types.has("string")) return text;
  }
  if (types.has("array") && !/^\s*\[/.test(text)) {
    const items = { anyOf: branchesOf(schema, root).map((branch) => branch.items) };
    return texts.map((item) => typedValue(key, [item], items, root));
  }
  if (texts.length > 1) throw new UsageError(`"${key}" is given more than once.`);
  const hint = types.has("object") || types.has("array") ? ", written as JSON" : "";
  throw new UsageError(
    `"${key}" must be of type ${[...types].join(" or ")}${hint}, which "${text.slice(0, 60)}" is not.`,
  );
}

/** Text is never read as a JSON string, so that quotes someone typed stay in it. */
function readJson(text: string): { value: unknown; type: string } | undefined {
  const trimmed = text.trim().replace(/^(true|false)$/i, (word) => word.toLowerCase());
  if (trimmed.startsWith('"')) return undefined;
  try {
    const value = parsePayload(trimmed);
    return { value, type: /^-?\d+$/.test(trimmed) ? "integer" : typeOf(value) };
  } catch {
    return undefined;
  }
}

/** Many servers refuse `1e3` or `5.0` where they want an integer. */
function asInteger(value: unknown): unknown {
  const number = rounded(value);
  return Number.isSafeInteger(number) && /^-?\d{1,15}(\.0+)?(e\+?\d+)?$/i.test(scalarText(value))
    ? number
    : value;
}

function typeOf(given: unknown): string {
  const value = rounded(given);
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}
