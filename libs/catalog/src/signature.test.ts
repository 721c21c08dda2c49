import { expect, test } from "vitest";
import { signatureOf } from "./signature.ts";

const signature = (inputSchema, more = {}) =>
  signatureOf({ server: { name: "my-api" }, definition: { name: "find", inputSchema, ...more } });

test("a schema as Pydantic writes it becomes a type, and a reference to itself ends", () => {
  const Node = {
    type: "object",
    properties: { children: { type: "array", items: { $ref: "#/$defs/Node" } } },
  };
  const properties = {
    root: { $ref: "#/$defs/Node" },
    "sort-by": { anyOf: [{ enum: ["a", "b"] }, { type: "null" }], default: null },
    ids: { type: "array", items: { type: ["integer", "string"] }, description: "Ends */ early" },
    labels: { type: "object", additionalProperties: { type: "string" } },
  };

  expect(
    signature({ type: "object", $defs: { Node }, properties, required: ["root"] }, { description: "Finds" }),
  ).toBe(
    '/** Finds */ tools["my-api"].find(args: { root: { children?: unknown[] }; /** @default null */ "sort-by"?: (("a" | "b") | null); /** Ends *\\/ early */ ids?: (number | string)[]; labels?: Record<string, string> }): Promise<unknown>',
  );
});

test("references that multiply give a bounded type", () => {
  const level = (next) => ({
    type: "object",
    properties: Object.fromEntries(
      Array.from({ length: 50 }, (_, key) => [`k${key}`, { $ref: `#/$defs/${next}` }]),
    ),
  });
  const $defs = { a: level("b"), b: level("c"), c: level("d"), d: level("a") };

  expect(signature({ ...level("a"), $defs }).length).toBeLessThan(30_000);
});
