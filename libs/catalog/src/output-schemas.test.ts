import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { parseJson } from "@toolyard/base";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeCatalog } from "./catalog.ts";
import { listingOf, RULES, SEEDED } from "./listings.fixture.ts";

const holding = (value) => ({ type: "object", properties: { value } });
const returning = (server, ...schemas) =>
  listingOf(server, { tools: schemas.map((outputSchema, index) => ({ name: `t${index}`, outputSchema })) });
const schemasOf = ({ tools }) => tools.map(({ outputSchema }) => outputSchema);

/** Whether one SDK 1 client gets through a list with these schemas. */
function compiles(...schemas) {
  const validator = new AjvJsonSchemaValidator();
  try {
    for (const schema of schemas) validator.getValidator(structuredClone(schema));
    return true;
  } catch {
    return false;
  }
}

const part = fc.constantFrom(
  ...["#", "#/$defs/here", "#/$defs/gone", "https://example.com/a", "other.json"].map(($ref) => ({ $ref })),
  ...["^a+$", "(?P<name>a)", "\\_"].map((pattern) => ({ pattern })),
  ...["string", "str", ["string", "null"]].map((type) => ({ type })),
  ...["https://example.com/a", "https://example.com/b"].map(($id) => ({ $id })),
  { enum: [] },
  { enum: [1] },
  { required: true },
  { nullable: true },
  { exclusiveMinimum: true },
  { minimum: 1 },
  { id: "old" },
  { format: "date", formatMinimum: "2020-01-01" },
  { formatMinimum: "2020-01-01" },
  { prefixItems: [{}] },
);
const anySchema = fc
  .tuple(
    fc.constantFrom({}, { $id: "https://example.com/a" }, { $id: "https://example.com/b" }),
    fc.array(part, { maxLength: 2 }),
  )
  .map(([root, parts]) => ({ ...root, ...holding(Object.assign({}, ...parts)), $defs: { here: {} } }));

test("a schema is kept exactly when SDK 1 can compile it", () => {
  fc.assert(
    fc.property(anySchema, (schema) => {
      expect(schemasOf(returning("s", schema))).toEqual([compiles(schema) ? schema : undefined]);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});

test("SDK 1 can compile all the schemas of a catalog together, and again when it lists again", () => {
  fc.assert(
    fc.property(fc.array(anySchema, { minLength: 2 }), (schemas) => {
      const listings = schemas.map((schema, index) => returning(`s${index}`, schema));
      const kept = schemasOf(mergeCatalog(listings, RULES).lists).filter(Boolean);
      expect(compiles(...kept, ...kept)).toBe(true);
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test("the note names the tool and the cause", () => {
  expect(returning("s", holding({ $ref: "#/$defs/gone" })).notes).toEqual([
    expect.stringMatching(/^tool "t0" is served without its output schema: .*#\/\$defs\/gone/),
  ]);
});

test("of two servers that give one $id two meanings, the later loses its schema", () => {
  const first = { $id: "https://example.com/a", type: "object" };
  const second = holding({ $id: "https://example.com/a", type: "string" });
  const { lists, notes } = mergeCatalog([returning("a", first, first), returning("b", second)], RULES);
  expect(schemasOf(lists)).toEqual([first, first, undefined]);
  expect(notes).toEqual([{ server: "b", text: expect.stringContaining("https://example.com/a") }]);
});

test("a bound beyond 2^53 is a number like any other", () => {
  const schema = holding(parseJson('{ "type": "integer", "maximum": 9223372036854775807 }'));
  expect(schemasOf(returning("s", schema))).toEqual([schema]);
});

test("checking stops past 1 MiB of schemas, to which a repeated one counts once", () => {
  const frame = JSON.stringify(holding({ description: "" })).length;
  const ofSize = (letter, bytes) => holding({ description: letter.padEnd(bytes - frame - 1) });
  const first = ofSize("é", 2 ** 19);
  expect(returning("s", first, first, ofSize("ü", 2 ** 19)).notes).toEqual([]);

  const listing = returning("s", first, first, ofSize("ü", 2 ** 19 + 1));
  expect(schemasOf(listing).map(Boolean)).toEqual([true, true, false]);
  expect(listing.notes).toEqual([expect.stringContaining("limit of 1 MiB")]);
});
