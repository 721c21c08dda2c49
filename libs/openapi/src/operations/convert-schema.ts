import { isObject, type JsonObject, mapValues, objectOf } from "@toolyard/base";
import type { References } from "../description/references.ts";
import { mergeSchemas, withoutReadOnly, withRequiredDeclared } from "./merge-schemas.ts";
import { allowingNull, plainKeywords } from "./schema-keywords.ts";

/** The size that a tool's schema should keep to, since a model reads all of it. */
const MAX_CHARACTERS = 24_000;
/** A conversion is given up after this many schemas, so that shared components cannot multiply without end. */
const MAX_VISITS = 5000;
const MAX_NESTING = 60;

interface Detail {
  /** The levels of properties and items that are described. A deeper value may be anything of its type. */
  depth: number;
  descriptionLength: number;
}

/** From the fullest to the barest. */
const DETAILS: Detail[] = [
  { depth: 10, descriptionLength: 1000 },
  ...[6, 4, 3, 2, 1].map((depth) => ({ depth, descriptionLength: 200 })),
  { depth: 1, descriptionLength: 0 },
  { depth: 0, descriptionLength: 100 },
];

class TooDetailed extends Error {}

/**
 * Converts the schemas of one tool's arguments to JSON Schema with no references, in as much detail as fits.
 * Whatever is left out makes a schema allow more, so that a valid call is never refused.
 */
export function convertSchemas(schemas: unknown[], references: References): JsonObject[] {
  let converted: JsonObject[] | undefined;
  for (const detail of DETAILS) {
    try {
      const converter = new Converter(references, detail);
      converted = schemas.map((schema) => converter.convert(schema, 0));
      if (JSON.stringify(converted).length <= MAX_CHARACTERS) break;
    } catch (error) {
      if (!(error instanceof TooDetailed)) throw error;
    }
  }
  if (!converted) throw new Error("its schemas are too large to read");
  return converted;
}

class Converter {
  readonly #references: References;
  readonly #detail: Detail;
  /** The schemas that are being converted. Meeting one of them again is a cycle. */
  readonly #open = new Set<JsonObject>();
  #visits = 0;

  constructor(references: References, detail: Detail) {
    this.#references = references;
    this.#detail = detail;
  }

  convert(schema: unknown, depth: number): JsonObject {
    const converted = withRequiredDeclared(withoutReadOnly(this.#join(schema, depth)));
    // Providers refuse an array that does not say what its items are.
    return [converted.type].flat().includes("array") ? { items: {}, ...converted } : converted;
  }

  /** The schema with its reference and its `allOf` merged in. */
  #join(schema: unknown, depth: number): JsonObject {
    if (!isObject(schema)) return {};
    if (++this.#visits > MAX_VISITS) throw new TooDetailed();
    const plain = plainKeywords(schema, this.#detail.descriptionLength);
    const isNullable = schema.nullable === true || schema["x-nullable"] === true;
    if (this.#open.has(schema) || this.#open.size > MAX_NESTING)
      return isNullable ? allowingNull(plain) : plain;
    this.#open.add(schema);
    const target = typeof schema.$ref === "string" ? [this.#references.target(schema.$ref)] : [];
    const parts = [...target, ...listOf(schema.allOf)].map((part) => this.#join(part, depth));
    const own = { ...plain, ...(depth < this.#detail.depth && this.#innerKeywords(schema, depth)) };
    this.#open.delete(schema);
    const joined = [...parts, own].reduce(mergeSchemas);
    return isNullable ? allowingNull(joined) : joined;
  }

  #innerKeywords(schema: JsonObject, depth: number): JsonObject {
    const { properties, additionalProperties: others, items, required } = schema;
    const inner = (value: unknown): JsonObject => this.convert(value, depth + 1);
    // Shortened alternatives may overlap, so `oneOf` becomes `anyOf`.
    const alternatives = listOf(schema.oneOf ?? schema.anyOf).map((one) => this.convert(one, depth));
    const names = listOf(required).filter((name) => typeof name === "string");
    const hasPatterns = schema.patternProperties !== undefined;
    return {
      ...(isObject(properties) && { properties: mapValues(properties, inner) }),
      ...(names.length > 0 && { required: [...new Set(names)] }),
      ...(others === false && !hasPatterns && { additionalProperties: false }),
      ...(Object.keys(objectOf(others)).length > 0 &&
        !hasPatterns && { additionalProperties: inner(others) }),
      ...(isObject(items) && !schema.prefixItems && { items: inner(items) }),
      ...(alternatives.length > 0 && { anyOf: alternatives }),
    };
  }
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
