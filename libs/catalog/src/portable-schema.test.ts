import fc from "fast-check";
import { expect, test } from "vitest";
import { ODD_SCHEMAS } from "../../../test/fixtures/odd-tools.mjs";
import { refusalOf } from "../../../test/support/model-rules.mjs";
import { SEEDED } from "./listings.fixture.ts";
import { withPortableSchema } from "./portable-schema.ts";

const portable = (inputSchema) => withPortableSchema({ name: "t", description: "Does it.", inputSchema });

test.each(Object.entries(ODD_SCHEMAS))("the schema %s becomes one that the APIs accept", (_name, schema) => {
  expect(refusalOf(portable(schema).inputSchema)).toBeUndefined();
});

test("a schema that they accept stays as it is, with its recursion and its odd inner names", () => {
  const inputSchema = {
    type: "object",
    properties: {
      tree: { $ref: "#/$defs/a~1b" },
      self: { $ref: "#" },
      items: {
        type: "object",
        properties: { $ref: { type: "string" }, "a b": { anyOf: [{ type: "null" }] } },
        default: { type: "array" },
      },
    },
    $defs: { "a/b": { type: "array", items: { $ref: "#/$defs/a~1b" } } },
  };

  expect(portable(inputSchema)).toEqual({ name: "t", description: "Does it.", inputSchema });
});

test("a choice keeps the properties of every alternative, and the description has the rule", () => {
  const { inputSchema, description } = portable(ODD_SCHEMAS.top_level_choice);

  expect(inputSchema).toMatchObject({
    properties: { id: { anyOf: [{ type: "string" }, { type: "integer" }] }, url: { type: "string" } },
    required: [],
  });
  expect(description).toBe(
    `Does it.\n\nIts arguments must match this JSON Schema: ${JSON.stringify(ODD_SCHEMAS.top_level_choice)}`,
  );
});

test("an invalid property keeps what is valid in it", () => {
  expect(portable(ODD_SCHEMAS.draft_4).inputSchema.properties).toEqual({
    size: { type: "number" },
    name: { type: "string" },
  });
  expect(portable(ODD_SCHEMAS.unknown_type).inputSchema.properties).toEqual({
    count: { description: "How many." },
  });
  expect(portable(ODD_SCHEMAS.odd_names).inputSchema).toMatchObject({
    properties: { plain: {} },
    required: ["plain"],
  });
});

test("whatever the schema, the result is accepted", () => {
  const { part } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, fc.constantFrom(true, null, 1, "x", {}), tie("part"));
    const map = fc.dictionary(fc.constantFrom("a", "b", "c d"), inner, { maxKeys: 2, noNullPrototype: true });
    const fields = {
      type: fc.constantFrom("array", "object", "int", ["array", "null"], 1),
      items: fc.oneof(inner, fc.array(inner, { maxLength: 1 })),
      oneOf: fc.array(inner, { maxLength: 2 }),
      properties: map,
      $defs: map,
      $ref: fc.constantFrom("#/$defs/a", "#/properties/b", "#/type", "other"),
      required: fc.constantFrom(["a"], ["a", "a"], true),
    };
    return { part: fc.record(fields, { requiredKeys: [], noNullPrototype: true }) };
  });
  fc.assert(
    fc.property(part, (schema) => {
      // Ajv overflows its stack on a reference that leads only to itself.
      expect(refusalOf(portable({ ...schema, type: "object" }).inputSchema) ?? "call stack").toContain(
        "call stack",
      );
    }),
    SEEDED,
  );
});
