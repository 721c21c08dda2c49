import { isObject, type JsonObject, objectOf, stringifyJson, stringOf } from "@toolyard/base";
import type { CatalogTool } from "./catalog.ts";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const MAX_DEPTH = 8;
/** References can make a small schema into a huge type, so the parts after this many are `unknown`. */
const MAX_PARTS = 1000;

/** How a script calls the tool, as a TypeScript signature with the descriptions as comments. */
export function signatureOf({ server, definition }: CatalogTool): string {
  const { name, description, inputSchema, outputSchema } = definition;
  const isOptional = requiredIn(inputSchema).length === 0;
  const parameter = `args${isOptional ? "?" : ""}: ${typeOf(inputSchema)}`;
  const returned = isObject(outputSchema) ? typeOf(outputSchema) : "unknown";
  return `${commentOf(description)}tools${accessOf(server.name)}${accessOf(name)}(${parameter}): Promise<${returned}>`;
}

function typeOf(root: JsonObject): string {
  let partsLeft = MAX_PARTS;

  function write(given: unknown, ancestors: unknown[]): string {
    if (--partsLeft < 0 || !isObject(given) || ancestors.includes(given) || ancestors.length > MAX_DEPTH)
      return "unknown";
    const inner = (schema: unknown): string => write(schema, [...ancestors, given]);
    const join = (types: string[], operator: string): string =>
      types.length === 1 ? String(types[0]) : `(${[...new Set(types)].join(operator) || "never"})`;
    const { $ref, allOf, anyOf = given.oneOf, type = given.properties && "object" } = given;
    if (typeof $ref === "string") return inner(resolve(root, $ref));
    const values = "const" in given ? [given.const] : given.enum;
    if (Array.isArray(values))
      return join(
        values.map((value) => stringifyJson(value)),
        " | ",
      );
    if (Array.isArray(anyOf) && !given.properties) return join(anyOf.map(inner), " | ");
    const own = join(
      [type].flat().map((one) => named(one, given, inner)),
      " | ",
    );
    return Array.isArray(allOf) ? join([...(type ? [own] : []), ...allOf.map(inner)], " & ") : own;
  }

  return write(root, []);
}

function named(type: unknown, schema: JsonObject, inner: (schema: unknown) => string): string {
  if (type === "integer") return "number";
  if (type === "array") return `${inner(schema.items)}[]`;
  if (type !== "object")
    return ["string", "number", "boolean", "null"].find((one) => one === type) ?? "unknown";
  const required = requiredIn(schema);
  const members = Object.entries(objectOf(schema.properties)).map(([key, property]) => {
    const { description, default: fallback } = objectOf(property);
    const notes = [
      stringOf(description),
      fallback === undefined ? "" : `@default ${stringifyJson(fallback)}`,
    ];
    const name = (IDENTIFIER.test(key) ? key : JSON.stringify(key)) + (required.includes(key) ? "" : "?");
    return `${commentOf(notes.join(" "))}${name}: ${inner(property)}`;
  });
  if (members.length > 0) return `{ ${members.join("; ")} }`;
  const takesNothing =
    schema.additionalProperties === false || (schema.properties && !schema.additionalProperties);
  return takesNothing ? "{}" : `Record<string, ${inner(schema.additionalProperties)}>`;
}

/** Only references within the schema are followed. */
function resolve(root: JsonObject, reference: string): unknown {
  const [document, ...path] = reference.split("/");
  const step = (at: unknown, key: string): unknown =>
    Reflect.get(Object(at), key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return document === "#" ? path.reduce(step, root) : undefined;
}

function requiredIn({ required }: JsonObject): unknown[] {
  return Array.isArray(required) ? required : [];
}

function accessOf(name: string): string {
  return IDENTIFIER.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
}

function commentOf(description: unknown): string {
  const text = stringOf(description).trim().replaceAll("*/", "*\\/");
  return text ? `/** ${text} */ ` : "";
}
