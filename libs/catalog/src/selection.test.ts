import fc from "fast-check";
import { expect, test } from "vitest";
import { listingOf, RULES, SEEDED, serverOf, toolsNamed } from "./listings.fixture.ts";
import { namesOf, qualify } from "./names.ts";
import { allowsTool, allowsWhole, approvalFor, select, showsServer } from "./selection.ts";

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
  ["db__drop_table", "db", "drop_table", true],
  ["db__drop_table", "db", "drop_tables", false],
  ["db__drop_table", "db2", "drop_table", false],
  ["db__*", "db", "any", true],
  ["*__drop_*", "db", "drop_table", true],
  ["db__prod__drop", "db__prod", "drop", true],
  ["db___private", "db", "_private", true],
  ["g.thub/[ab]", "github", "a", false],
])("%j on server %j and tool %j: %s", (pattern, server, tool, isMatch) => {
  expect(allowsTool({ allow: [pattern], deny: [] }, { name: server })(tool)).toBe(isMatch);
  expect(allowsTool({ allow: ["*"], deny: [pattern] }, { name: server })(tool)).toBe(!isMatch);
});

test("a star matches as a regular expression's would", () => {
  const agrees = fc.property(
    fc.stringMatching(/^[ab*]{1,6}$/),
    fc.stringMatching(/^[ab]{0,6}$/),
    (pattern, tool) => {
      const expected = new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(tool);
      expect(allowsTool({ allow: [`s/${pattern}`], deny: [] }, { name: "s" })(tool)).toBe(expected);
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

  expect(select(listing, { allow: ["s/*"], deny: ["s/b"] }, { name: "s" })).toMatchObject({
    tools: [{ name: "a" }],
    prompts: [],
    resources: [{ name: "y" }],
  });
  const some = select(listing, { allow: ["s/b"], deny: [] }, { name: "s" });
  expect([some.prompts.length, some.resources, some.capabilities]).toEqual([1, [], { tools: {} }]);
  expect(showsServer({ allow: ["s/a"], deny: ["s/**"] }, { name: "s" })).toBe(false);
});

test("of the marks that match a tool, the stricter holds", () => {
  const profile = {
    allow: ["*"],
    deny: [],
    pins: [],
    approval: { "github/*": "auto", "*/delete_*": "prompt" },
  };
  expect(approvalFor(profile, { name: "github" }, "delete_repo")).toBe("prompt");
  expect(approvalFor(profile, { name: "github" }, "get_repo")).toBe("auto");
  expect(approvalFor(profile, { name: "files" }, "get_file")).toBeUndefined();
});

test("whatever name a client is shown for a tool, a denial of that name denies it", () => {
  const property = fc.property(
    fc.constantFrom("db", "db__prod", "io.x/db", "a b"),
    fc.boolean(),
    fc.constantFrom("__", "_", "-"),
    fc.oneof(fc.string({ minLength: 1 }), fc.stringMatching(/^[a-z_]{1,80}$/)),
    (name, prefix, separator, tool) => {
      const [server, rules] = [serverOf(name, { prefix }), { ...RULES, separator }];
      const deny = [qualify(server, tool, rules).name];
      expect(allowsTool({ allow: ["*"], deny }, namesOf(server, rules))(tool)).toBe(false);
    },
  );
  fc.assert(property, SEEDED);
});

test("a pattern that could name servers does not also allow another server's tools", () => {
  const hyphenated = namesOf(serverOf("github"), { ...RULES, separator: "-" });
  const bare = namesOf(serverOf("local", { prefix: false }), RULES);

  expect(allowsTool({ allow: ["github-*"], deny: [] }, hyphenated)("push")).toBe(false);
  expect(allowsTool({ allow: ["git*"], deny: [] }, bare)("git_push")).toBe(false);
});

test("a profile with filters does not allow a server without conditions", () => {
  const open = { allow: ["*"], deny: [], pins: [] };
  expect(allowsWhole(open, { name: "box" })).toBe(true);
  expect(allowsWhole({ ...open, filters: { secrets: "mask" } }, { name: "box" })).toBe(false);
});
