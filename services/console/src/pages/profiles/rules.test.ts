import { allowsTool, coversServer } from "@toolyard/catalog/selection";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolRules } from "./rules.ts";

const toolsOf = (server, ...names) =>
  names.map((originalName) => ({ server, originalName, name: `${server}__${originalName}` }));
const STAR = { server: "a", originalName: "*", name: "a____0123abcd" };
const SHOWN = [
  ...toolsOf("a", "get", "put", "delete_a"),
  STAR,
  ...toolsOf("ab", "get"),
  ...toolsOf("c", "set_up"),
];
/** Tools that the editor does not know of, such as those that are added later. */
const UNSEEN = ["a", "ab", "c", "later"].flatMap((server) => toolsOf(server, "new", "delete_new"));
const editor = new ToolRules(SHOWN);

const namesOf = (name) => ({
  name,
  prefix: `${name}__`,
  aliasOf: (tool) => (name === "a" && tool === "*" ? STAR.name : undefined),
});
const isAllowed = (rules, { server, originalName }) => allowsTool(rules, namesOf(server))(originalName);
const resourcesOf = (rules, servers) => servers.map((server) => coversServer(rules, namesOf(server)));
const SERVERS = ["a", "ab", "c", "later"];

const patterns = fc.subarray(
  ["*", "a", "a*", "a/*", "a__*", "a/get", "a__get", "a/put", "a/new", "ab/*", "c/*", "*/get", "*/delete_*"],
  { maxLength: 4 },
);
const rulesets = fc.record({ allow: patterns, deny: patterns });
const SEEDED = { seed: 10, numRuns: 2000 };

test("switching tools changes no other tool, no future tool and no resource", () => {
  const edits = fc.array(fc.tuple(fc.subarray(SHOWN, { minLength: 1 }), fc.boolean()), { maxLength: 3 });
  const property = fc.property(rulesets, edits, (first, steps) => {
    let before = first;
    for (const [chosen, isOn] of steps) {
      const after = editor.withTools(before, chosen, isOn);
      const broad = before.deny.filter((pattern) => pattern.includes("*") || pattern === "a");
      const expected = (tool) =>
        chosen.includes(tool)
          ? isOn && isAllowed({ allow: ["*"], deny: broad }, tool)
          : isAllowed(before, tool);
      const all = [...SHOWN, ...UNSEEN];
      expect(all.map((tool) => isAllowed(after, tool))).toEqual(all.map(expected));
      expect(resourcesOf(after, SERVERS)).toEqual(resourcesOf(first, SERVERS));
      before = after;
    }
  });
  fc.assert(property, SEEDED);
});

test("switching a server changes no other server, and lifts no denial of a single tool", () => {
  const property = fc.property(
    rulesets,
    fc.constantFrom("a", "ab", "c"),
    fc.boolean(),
    (before, server, isOn) => {
      const after = editor.withServer(before, server, isOn);
      const kept = before.deny.filter(
        (pattern) => ![server, `${server}/*`, `${server}__*`].includes(pattern),
      );
      const expected = (tool) =>
        tool.server === server
          ? isOn && isAllowed({ allow: ["*"], deny: kept }, tool)
          : isAllowed(before, tool);
      const [all, others] = [[...SHOWN, ...UNSEEN], SERVERS.filter((other) => other !== server)];
      expect(all.map((tool) => isAllowed(after, tool))).toEqual(all.map(expected));
      expect(resourcesOf(after, others)).toEqual(resourcesOf(before, others));
    },
  );
  fc.assert(property, SEEDED);
});
