import { isObject, type JsonObject, objectOf } from "@toolyard/base";

/**
 * One schema in place of `allOf`, which many providers refuse. Where the two cannot be joined exactly, the
 * result allows more than both, and the API has the last word.
 */
export function mergeSchemas(one: JsonObject, other: JsonObject): JsonObject {
  const merged = { ...one, ...other };
  if (one.properties && other.properties) {
    const [first, second] = [objectOf(one.properties), objectOf(other.properties)];
    const shared = Object.keys(first).filter((name) => Object.hasOwn(second, name));
    const joined = shared.map((name) => [name, mergeSchemas(objectOf(first[name]), objectOf(second[name]))]);
    merged.properties = { ...first, ...second, ...Object.fromEntries(joined) };
    // Authors close a base schema and then extend it, and mean to allow the properties of both.
    if (merged.additionalProperties === false) delete merged.additionalProperties;
  }
  if (Array.isArray(one.required) && Array.isArray(other.required))
    merged.required = [...new Set([...one.required, ...other.required])];
  if (isObject(one.items) && isObject(other.items)) merged.items = mergeSchemas(one.items, other.items);
  return merged;
}

/** Removes what a request must not hold, once all of an object's parts are known. */
export function withoutReadOnly(schema: JsonObject): JsonObject {
  const entries = Object.entries(objectOf(schema.properties));
  const readOnly = new Set(entries.filter(([, inner]) => objectOf(inner).readOnly).map(([name]) => name));
  if (readOnly.size === 0) return schema;
  const withoutNames = (part: JsonObject): JsonObject => ({
    ...part,
    ...(Array.isArray(part.required) && { required: part.required.filter((name) => !readOnly.has(name)) }),
    ...(Array.isArray(part.anyOf) && { anyOf: part.anyOf.map(withoutNames) }),
  });
  return {
    ...withoutNames(schema),
    properties: Object.fromEntries(entries.filter(([name]) => !readOnly.has(name))),
  };
}

/** Gemini refuses a schema that requires a property which it does not declare. */
export function withRequiredDeclared(schema: JsonObject): JsonObject {
  const { properties, required } = schema;
  if (!isObject(properties) || !Array.isArray(required)) return schema;
  const missing = required.filter((name) => !Object.hasOwn(properties, name)).map((name) => [name, {}]);
  return { ...schema, properties: { ...properties, ...Object.fromEntries(missing) } };
}
