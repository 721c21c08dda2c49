import fc from "fast-check";
import { expect, test } from "vitest";
import { filledForm } from "../../../../test/fixtures/form-values.mjs";
import { draftOf, newRow } from "./draft.ts";
import { fieldOf } from "./field.ts";
import { toJson } from "./to-json.ts";

/** What is sent for a text that is typed into a field, or else the message. */
function sent(schema, text) {
  const field = fieldOf(schema);
  const { json, problems } = toJson(field, { type: field.type === "json" ? "json" : "text", text });
  return json ?? [...problems.values()].join();
}

test("JSON that is shown in a form converts back to the same text, whatever the form's schema", () => {
  fc.assert(
    fc.property(filledForm, filledForm, ({ schema, json }, other) => {
      expect(toJson(fieldOf(schema), draftOf(fieldOf(schema), json)).json).toBe(json);
      const wrong = fieldOf(other.schema);
      expect(JSON.parse(toJson(wrong, draftOf(wrong, json), "", false).json)).toEqual(JSON.parse(json));
    }),
    { seed: 24, numRuns: 500 },
  );
});

test.each([
  ["number", " -0.50 ", "-0.50"],
  ["number", "+.5", "0.5"],
  ["number", "007.", "7"],
  ["number", "1E400", "1e400"],
  ["integer", "1234567890123456789", "1234567890123456789"],
  ["integer", "1e5", "100000"],
  ["integer", "-1.50e1", "-15"],
  ["integer", "12.0", "12"],
  ["integer", "1.5", "This must be a whole number."],
  ["integer", "1e-9", "This must be a whole number."],
  ["integer", "1e999999999", "This number is too large."],
  ...["1,5", "1 000", "−1", "0x10", "-", ".", "e5", "Infinity"].map((text) => [
    "number",
    text,
    expect.stringContaining("This must be a number"),
  ]),
  ["string", " two\nlines ", '" two\\nlines "'],
])("as a %s, %j gives %j", (type, text, expected) => {
  expect(sent({ type }, text)).toEqual(expected);
});

test("a value past a limit is a message, and is never moved to the limit", () => {
  expect(sent({ type: "integer", maximum: 100 }, "500")).toBe("This must be at most 100.");
  expect(sent({ type: "integer", maximum: 100 }, "100")).toBe("100");
  expect(sent({ type: "number", exclusiveMinimum: 0 }, "0")).toBe("This must be more than 0.");
  expect(sent({ type: "string", maxLength: 1 }, "😀")).toBe('"😀"');
  expect(sent({ type: "string", maxLength: 1 }, "ab")).toBe("The most characters allowed here is 1.");
});

test("a field of any type takes JSON, and says what is wrong with anything else", () => {
  expect(sent({}, '{"a": 1.10}')).toBe('{"a": 1.10}');
  expect(sent({ type: ["string", "number"] }, "word")).toContain("straight double quotes");
  expect(sent({}, '1, "injected": 2')).toContain("This is not JSON");
  expect(sent({}, "[1,]")).toContain("This is not JSON");
});

test("a map's row needs a name of its own and a value", () => {
  const field = fieldOf({ type: "object", additionalProperties: { type: "integer" } });
  const one = { type: "text", text: "1" };
  const problemsOf = (...others) => [
    ...toJson(field, { type: "object", values: new Map(), others }).problems.values(),
  ];

  expect(problemsOf(newRow())).toEqual(["Fill this in, or remove it.", "Give it a name."]);
  expect(problemsOf(newRow("a", one), newRow("a", one))).toEqual(["This name is taken."]);
  expect(problemsOf(newRow("__proto__", one))).toEqual([]);
});

test("a schema that refers to itself, or requires itself, ends", () => {
  const tree = { type: "object", properties: { next: { $ref: "#" } }, required: ["next"] };
  const loop = { $ref: "#/$defs/a", $defs: { a: { allOf: [{ $ref: "#/$defs/a" }, { $ref: "#/$defs/a" }] } } };

  expect([...toJson(fieldOf(tree), undefined).problems.values()]).toEqual(["This is required."]);
  expect(fieldOf(loop).type).toBe("json");
});
