import { unescape as decode } from "node:querystring";
import { Ajv } from "@modelcontextprotocol/server/validators/ajv";
import { isObject, type JsonObject, mapValues, objectOf, stringifyJson, truncate } from "@toolyard/base";

// A model's API refuses a whole request for one input schema that it does not accept, and some clients pass
// every schema on. These are the faults for which Anthropic's, OpenAI's or Google's API, or VS Code, does so.

const PROPERTY_NAME = /^[\w.-]{1,64}$/;
const COMBINATORS = ["anyOf", "oneOf", "allOf"];
const REFUSED_AT_TOP = [...COMBINATORS, "not", "enum"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SUBSCHEMAS = [
  ...COMBINATORS,
  "items",
  "prefixItems",
  "additionalProperties",
  "not",
  "if",
  "then",
  "else",
];
const MAX_QUOTED_LENGTH = 2000;

interface Repaired {
  inputSchema: JsonObject;
  /** Present if something was left out. */
  note?: string;
}

/** Every catalog that has a tool shares its schema, so each is checked once. */
const repaired = new WeakMap<JsonObject, Repaired>();
let ajv: InstanceType<typeof Ajv> | undefined;

/**
 * The tool with an input schema that those all accept. Most tools come back as they are. Where something had to be
 * left out, the schema only accepts more than before, and the description quotes the server's own.
 */
export function withPortableSchema(tool: JsonObject): JsonObject {
  const original = objectOf(tool.inputSchema);
  const { inputSchema, note } = repaired.get(original) ?? repair(original);
  repaired.set(original, { inputSchema, note });
  if (!note) return { ...tool, inputSchema };
  return { ...tool, inputSchema, description: [tool.description, note].filter(Boolean).join("\n\n") };
}

function repair(original: JsonObject): Repaired {
  const schema = { properties: {}, ...objectOf(withItems(original)) };
  const isAccepted =
    !REFUSED_AT_TOP.some((keyword) => keyword in schema) &&
    Object.keys(objectOf(schema.properties)).every((name) => PROPERTY_NAME.test(name)) &&
    isValid(schema, schema);
  if (isAccepted) return { inputSchema: schema };
  const note = `Its arguments must match this JSON Schema: ${truncate(stringifyJson(original), MAX_QUOTED_LENGTH)}`;
  return { inputSchema: simplify(schema), note };
}

/** Keeps the properties of the schema and of its alternatives, each as far as it is valid. */
function simplify(schema: JsonObject): JsonObject {
  const definitions = Object.fromEntries(
    ["$defs", "definitions"]
      .filter((key) => key in schema && isValid({ [key]: schema[key] }, schema))
      .map((key) => [key, schema[key]]),
  );
  const alternatives = COMBINATORS.flatMap((keyword) => schema[keyword] ?? []).map(objectOf);
  const parts = [...alternatives.map((part) => objectOf(resolve(part.$ref, schema) ?? part)), schema];
  const properties = new Map<string, unknown>();
  for (const [name, property] of parts.flatMap((part) => Object.entries(objectOf(part.properties)))) {
    if (!PROPERTY_NAME.test(name)) continue;
    const { type, description } = objectOf(property);
    const simpler = [{ type, description }, { type }, { description }].map(withItems);
    const kept = [property, ...simpler].find((candidate) => isValid(candidate, definitions)) ?? {};
    properties.set(name, properties.has(name) ? { anyOf: [properties.get(name), kept] } : kept);
  }
  const required = [schema.required ?? []].flat().filter((name) => properties.has(String(name)));
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: [...new Set(required)],
    ...definitions,
  };
}

/** Gives every array an `items`, which changes nothing about what it accepts. */
function withItems(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withItems);
  if (!isObject(schema)) return schema;
  const copy = { ...schema };
  for (const key of SUBSCHEMAS) if (key in copy) copy[key] = withItems(copy[key]);
  for (const key of SCHEMA_MAPS)
    if (isObject(copy[key])) copy[key] = mapValues(objectOf(copy[key]), withItems);
  if ([copy.type].flat().includes("array")) copy.items ??= {};
  return copy;
}

/** Whether the schema is valid in both draft 7 and 2020-12, with references that `root` resolves. */
function isValid(schema: unknown, root: JsonObject): boolean {
  ajv ??= new Ajv({ strict: false, logger: false });
  // The text is parsed as a client would parse it, so large integers are plain numbers.
  const sent = JSON.parse(stringifyJson(schema));
  return (
    withSubschemas(sent).every(
      (part) =>
        !Array.isArray(part.items) &&
        (part.$ref === undefined || resolve(part.$ref, root) !== undefined) &&
        // Draft 7 does not know `$defs`, and so does not look inside.
        Object.values(objectOf(part.$defs)).every(isDraft7),
    ) && isDraft7(sent)
  );
}

function isDraft7(schema: unknown): boolean {
  return ajv?.validate("http://json-schema.org/draft-07/schema", schema) === true;
}

function withSubschemas(schema: unknown): JsonObject[] {
  if (!isObject(schema)) return [];
  const inner = [
    ...SUBSCHEMAS.flatMap((key) => schema[key] ?? []),
    ...SCHEMA_MAPS.flatMap((key) => Object.values(objectOf(schema[key]))),
  ];
  return [schema, ...inner.flatMap(withSubschemas)];
}

/** Follows a reference within the schema. */
function resolve(reference: unknown, root: JsonObject): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference
    .split("/")
    .slice(1)
    .map((step) => decode(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce<unknown>(
    (parent, step) => (Object.hasOwn(Object(parent), step) ? Object(parent)[step] : undefined),
    root,
  );
}
