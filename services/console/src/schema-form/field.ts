import { type JsonObject, numberOf, objectOf, stringOf } from "../api/json.ts";

const MAX_REFERENCES = 20;

interface Choice {
  /** The value, as JSON text. */
  json: string;
  label: string;
}

interface Property {
  name: string;
  isRequired: boolean;
  /** A schema may refer to itself, so a field is made only when it is shown or filled in. */
  field(): Field;
}

type Shape =
  | { type: "text" | "number" | "integer" | "json" }
  | { type: "choice"; choices: Choice[] }
  | { type: "list"; item(): Field }
  | { type: "object"; properties: Property[]; other?: () => Field };

/** What a form shows for a JSON Schema. */
export type Field = Shape & {
  title: string;
  description: string;
  isNullable: boolean;
  /** The keywords themselves, for limits, the format and the default. */
  schema: JsonObject;
};

/** Any schema has a field. One that no single control fits is typed as JSON. */
export function fieldOf(given: unknown, root: unknown = given): Field {
  const whole = resolved(given, root);
  const all = [whole.anyOf ?? whole.oneOf ?? []].flat().map((one) => resolved(one, root));
  const alternatives = all.filter((one) => one.type !== "null" && one.const !== null);
  const { anyOf: _anyOf, oneOf: _oneOf, ...own } = whole;
  const schema = alternatives.length === 1 && !own.properties ? { ...alternatives[0], ...own } : whole;
  const types = [schema.type ?? []].flat();
  return {
    ...shapeOf(
      schema,
      types.filter((type) => type !== "null"),
      schema === whole ? alternatives : [],
      root,
    ),
    title: stringOf(schema.title),
    description: stringOf(schema.description),
    isNullable: all.length > alternatives.length || types.includes("null") || schema.nullable === true,
    schema,
  };
}

/** A numeric keyword, such as `maximum`. It is NaN if the schema lacks it, so no comparison with it holds. */
export function limitOf({ schema }: Field, keyword: string): number {
  return numberOf(schema[keyword]);
}

function shapeOf(schema: JsonObject, types: unknown[], alternatives: JsonObject[], root: unknown): Shape {
  const choices = choicesIn(schema) ?? choicesAmong(alternatives);
  if (choices) return { type: "choice", choices };
  const [type = impliedTypeOf(schema), other] = types;
  if (other !== undefined) return { type: "json" };
  if (type === "string") return { type: "text" };
  if (type === "number" || type === "integer") return { type };
  if (type === "boolean") return { type: "choice", choices: [true, false].map((value) => choiceOf(value)) };
  if (type === "array" && !schema.prefixItems && !Array.isArray(schema.items))
    return { type: "list", item: () => fieldOf(schema.items, root) };
  return type === "object" ? objectShapeOf(schema, alternatives, root) : { type: "json" };
}

function objectShapeOf(schema: JsonObject, alternatives: JsonObject[], root: unknown): Shape {
  const { properties, required, additionalProperties: other } = schema;
  const names = [required ?? []].flat();
  const listed = Object.entries(objectOf(properties)).map(([name, property]) => ({
    name,
    isRequired: names.includes(name),
    field: () => fieldOf(property, root),
  }));
  const isMap = Object.keys(objectOf(other)).length > 0;
  const isFreeForm = properties === undefined && other !== false && !isMap;
  if (isFreeForm || alternatives.some((one) => one.properties)) return { type: "json" };
  return {
    type: "object",
    properties: listed,
    other: isMap || other === true ? () => fieldOf(other, root) : undefined,
  };
}

function impliedTypeOf({ properties, items }: JsonObject): string | undefined {
  if (properties) return "object";
  return items ? "array" : undefined;
}

function choicesIn(schema: JsonObject): Choice[] | undefined {
  if ("const" in schema) return [choiceOf(schema.const, schema.title)];
  if (!Array.isArray(schema.enum)) return undefined;
  const names = [schema.enumNames].flat();
  return schema.enum.map((value, index) => choiceOf(value, names[index]));
}

function choicesAmong(alternatives: JsonObject[]): Choice[] | undefined {
  const each = alternatives.map(choicesIn);
  return each.length > 0 && each.every(Boolean) ? each.flatMap((choices) => choices ?? []) : undefined;
}

function choiceOf(value: unknown, name?: unknown): Choice {
  const json = JSON.stringify(value);
  return { json, label: stringOf(name) || stringOf(value) || json };
}

/** Follows references within the schema, and joins the parts of an `allOf`. */
function resolved(given: unknown, root: unknown, budget = { left: MAX_REFERENCES }): JsonObject {
  const { $ref, allOf, ...own } = objectOf(given);
  const parts = [...(typeof $ref === "string" ? [pointedAt($ref, root)] : []), ...[allOf ?? []].flat()];
  budget.left -= parts.length;
  if (parts.length === 0 || budget.left < 0) return own;
  const all = [...parts.map((part) => resolved(part, root, budget)), own];
  const properties = all.flatMap((part) => Object.entries(objectOf(part.properties)));
  return {
    ...Object.assign({}, ...all),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    required: all.flatMap((part) => part.required ?? []),
  };
}

function pointedAt(reference: string, root: unknown): unknown {
  const [start, ...steps] = reference.split("/");
  if (start !== "#") return undefined;
  return steps.reduce(
    (parent, step) => Object(parent)[step.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}
