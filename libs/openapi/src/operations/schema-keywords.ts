import { type JsonObject, stringOf, truncate } from "@toolyard/base";

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const COUNTS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
const MAX_ENUM = 500;

/** The keywords that hold no other schema, as JSON Schema 2020-12. One with a malformed value is left out. */
export function plainKeywords(schema: JsonObject, descriptionLength: number): JsonObject {
  const { format, pattern, multipleOf } = schema;
  const types = [...new Set([schema.type].flat())].filter((type) => TYPES.includes(type));
  const description = truncate(
    stringOf(schema.description) || stringOf(schema.title),
    descriptionLength,
  ).trim();
  const keywords: JsonObject = {
    type: types.length > 1 ? types : types[0],
    description: (descriptionLength > 0 && description) || undefined,
    enum: enumOf(schema, types),
    default: isExactScalar(schema.default) ? schema.default : undefined,
    format: stringOf(format) || undefined,
    pattern: isPattern(pattern) ? pattern : undefined,
    // A fraction, such as 0.01, has multiples that doubles cannot show to be so.
    multipleOf: Number.isInteger(multipleOf) && Number(multipleOf) > 0 ? multipleOf : undefined,
    contentMediaType: stringOf(schema.contentMediaType) || undefined,
    contentEncoding: stringOf(schema.contentEncoding) || undefined,
    ...boundOf(schema, "minimum", "exclusiveMinimum"),
    ...boundOf(schema, "maximum", "exclusiveMaximum"),
  };
  for (const key of COUNTS) {
    const count = numberOf(schema[key]) ?? -1;
    if (Number.isSafeInteger(count) && count >= 0) keywords[key] = count;
  }
  for (const key of ["uniqueItems", "readOnly", "deprecated"]) if (schema[key] === true) keywords[key] = true;
  return Object.fromEntries(Object.entries(keywords).filter(([, value]) => value !== undefined));
}

/** OpenAPI 3.0's `nullable`. */
export function allowingNull(schema: JsonObject): JsonObject {
  const { type, enum: values, anyOf } = schema;
  return {
    ...schema,
    ...(type !== undefined && { type: [...new Set([type, "null"].flat())] }),
    ...(Array.isArray(values) && { enum: [...new Set([...values, null])] }),
    ...(Array.isArray(anyOf) && { anyOf: [...anyOf, { type: "null" }] }),
  };
}

function enumOf(schema: JsonObject, types: unknown[]): unknown[] | undefined {
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (!Array.isArray(values) || values.length === 0 || values.length > MAX_ENUM) return undefined;
  if (values.some((value) => value !== null && !isExactScalar(value))) return undefined;
  // Authors often put the items' values on the array itself, which no array could then match.
  if (types.includes("array")) return undefined;
  // In YAML, an unquoted 1 or true is not text.
  const isText = types.length === 1 && types[0] === "string";
  return [...new Set(values.map((value) => (isText && value !== null ? String(value) : value)))];
}

/** Authors sometimes put a number in quotes. */
function numberOf(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** A very large integer was rounded when the description was parsed, and must not be offered to a model. */
function isExactScalar(value: unknown): boolean {
  return typeof value === "number" ? Math.abs(value) <= Number.MAX_SAFE_INTEGER : typeof value !== "object";
}

/** Before 3.1, an exclusive bound was a flag beside the inclusive one. */
function boundOf(schema: JsonObject, inclusive: string, exclusive: string): JsonObject {
  const numberAt = (key: string): unknown => numberOf(schema[key]);
  if (schema[exclusive] === true) return { [exclusive]: numberAt(inclusive) };
  return { [inclusive]: numberAt(inclusive), [exclusive]: numberAt(exclusive) };
}

/** Descriptions also have patterns of Java's and Python's, which clients' validators cannot compile. */
function isPattern(pattern: unknown): boolean {
  try {
    // JavaScript's slashes and flags are often left in, and were not meant to be matched.
    return (
      typeof pattern === "string" &&
      !/^\/.*\/[a-z]*$|\$\/[a-z]+$/s.test(pattern) &&
      Boolean(new RegExp(pattern, "u"))
    );
  } catch {
    return false;
  }
}
