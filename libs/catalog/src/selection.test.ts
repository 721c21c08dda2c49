import fc from "fast-check";
import { expect, test } from "vitest";
import { listingOf, SEEDED, toolsNamed } from "./listings.fixture.ts";
import { allowsTool, approvalFor, select, showsServer } from "./selection.ts";

test.each([
  ["github", "github", "any", true],
  ["github/", "github", "any", true],
  ["git*", "github", "any", true],
  ["github", "github2", "any", false],
  ["*/get_*", "github", "get_issue", true],
  ["github/get", "github", "get_issue", false],
  ["github/*", "github", "a/b\nc", true],
  ["github/*", "github/other", "any", false],
  ["*/delete_*", "io.x/github", "delete_repo", true],
  ["io.x/github", "io.x/github", "any", true],
  ["g.thub/[ab]", "github", "a", false],
])("%j on server %j and tool %j: %s", (pattern, server, tool, isMatch) => {
  expect(allowsTool({ allow: [pattern], deny: [] }, server)(tool)).toBe(isMatch);
  expect(allowsTool({ allow: ["*"], deny: [pattern] }, server)(tool)).toBe(!isMatch);
});

test("a star matches as a regular expression's would", () => {
  const agrees = fc.property(
    fc.stringMatching(/^[ab*]{1,6}$/),
    fc.stringMatching(/^[ab]{0,6}$/),
    (pattern, tool) => {
      const expected = new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(tool);
      expect(allowsTool({ allow: [`s/${pattern}`], deny: [] }, "s")(tool)).toBe(expected);
    },
  );
  fc.assert(agrees, SEEDED);
});

test("resources come only with the whole server", () => {
  const listing = listingOf("s", {
    tools: toolsNamed("a", "b"),
    prompts: [{ name: "b" }],
    resources: [{ uri: "x://y", name: "y" }],
  });

  expect(select(listing, { allow: ["s/*"], deny: ["s/b"] })).toMatchObject({
    tools: [{ name: "a" }],
    prompts: [],
    resources: [{ name: "y" }],
  });
  const some = select(listing, { allow: ["s/b"], deny: [] });
  expect([some.prompts.length, some.resources, some.capabilities]).toEqual([1, [], { tools: {} }]);
  expect(showsServer({ allow: ["s/a"], deny: ["s/**"] }, "s")).toBe(false);
});

test("of the marks that match a tool, in any profile, the stricter holds", () => {
  const marking = (approval) => ({ allow: ["*"], deny: [], pins: [], approval });
  const profiles = [marking({ "github/*": "auto" }), marking({ "*/delete_*": "prompt" }), marking(undefined)];
  expect(approvalFor(profiles, "github", "delete_repo")).toBe("prompt");
  expect(approvalFor(profiles, "github", "get_repo")).toBe("auto");
  expect(approvalFor(profiles, "files", "get_file")).toBeUndefined();
});
