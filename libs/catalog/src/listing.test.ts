import {
  ListPromptsResultSchema,
  ListResourcesResultSchema,
  ToolSchema,
} from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listingOf, SEEDED, toolsNamed } from "./listings.fixture.ts";

const inputSchema = { type: "object" };
const repaired = (tool, era = "legacy") => listingOf("s", { era, tools: [{ name: "t", ...tool }] }).tools[0];

const odd = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom("object", "text", true, null));
const withOdd = (...keys) =>
  fc.record(Object.fromEntries(keys.map((key) => [key, odd])), { requiredKeys: [] });
const oddOr = (arbitrary) => fc.oneof(odd, arbitrary);

test("a valid tool is untouched, whatever else it holds", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (extra) => {
      const tool = { name: "t", inputSchema: { ...inputSchema, "x-extra": extra }, _meta: { extra }, extra };
      expect(repaired(structuredClone(tool))).toEqual(tool);
    }),
    SEEDED,
  );
});

test("a tool with a name is kept, in a form that SDK 1 accepts", () => {
  const anyTool = fc.record(
    {
      title: odd,
      description: odd,
      inputSchema: oddOr(withOdd("type", "required", "$schema")),
      annotations: oddOr(withOdd("title", "readOnlyHint")),
      execution: oddOr(withOdd("taskSupport")),
      icons: oddOr(fc.array(withOdd("src", "sizes", "theme"))),
      _meta: odd,
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(anyTool, (tool) => {
      const sent = JSON.stringify(tool);
      expect(ToolSchema.safeParse(repaired(tool)).error).toBeUndefined();
      expect(JSON.stringify(tool)).toBe(sent);
    }),
    SEEDED,
  );
});

test("SDK 1 accepts whatever is kept of prompts and resources", () => {
  const prompt = withOdd("name", "description", "arguments", "icons");
  const resource = withOdd("name", "uri", "mimeType", "size", "annotations");
  fc.assert(
    fc.property(fc.array(oddOr(prompt)), fc.array(oddOr(resource)), (prompts, resources) => {
      const listing = listingOf("s", { prompts, resources });
      expect(ListPromptsResultSchema.safeParse(listing).error).toBeUndefined();
      expect(ListResourcesResultSchema.safeParse(listing).error).toBeUndefined();
    }),
    SEEDED,
  );
});

test("only the invalid part of an entry is dropped", () => {
  expect(repaired({ description: null, annotations: { title: "T", readOnlyHint: "yes" } })).toEqual({
    name: "t",
    inputSchema,
    annotations: { title: "T" },
  });
  const prompts = [{ name: "p", arguments: [{ name: "a", description: null }] }];
  expect(listingOf("s", { prompts }).prompts).toEqual([{ name: "p", arguments: [{ name: "a" }] }]);
});

test("only a legacy server's output schema is taken to be of an object", () => {
  expect(repaired({ outputSchema: {} }).outputSchema).toEqual({ type: "object" });
  expect(repaired({ outputSchema: {} }, "modern").outputSchema).toEqual({});
});

test("what has no name, or is listed twice, is left out with a note", () => {
  const { tools, notes } = listingOf("s", {
    tools: [null, { name: "" }, ...toolsNamed("t"), { name: "t", title: "2" }],
  });
  expect(tools).toEqual(toolsNamed("t"));
  expect(notes).toEqual([
    "tool null is malformed, and was left out",
    'tool "" is malformed, and was left out',
    'tool "t" is listed twice; the first is used',
  ]);
});

test("excludeTools beats includeTools", () => {
  const options = { includeTools: ["a", "b"], excludeTools: ["b"] };
  expect(listingOf("s", { tools: toolsNamed("a", "b", "c") }, options).tools).toEqual(toolsNamed("a"));
});

test("* in includeTools and excludeTools stands for any text", () => {
  const options = { includeTools: ["read_*"], excludeTools: ["*_key"] };
  const tools = toolsNamed("read_file", "read_key", "write_file");
  expect(listingOf("s", { tools }, options).tools).toEqual(toolsNamed("read_file"));
});

test("always_load with a name that the server lacks says so", () => {
  const { notes } = listingOf("s", { tools: toolsNamed("read") }, { always_load: ["read", "raed"] });
  expect(notes).toEqual(['always_load has "raed", which is not one of its tools. Did you mean "read"?']);
});
