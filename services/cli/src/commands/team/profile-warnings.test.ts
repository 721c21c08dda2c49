import { expect, test } from "vitest";
import { profileWarnings } from "./profile-warnings.ts";

const OPEN = { name: "staff", allow: ["*"], deny: [], pins: [] };
const TEAM = { servers: ["github", "files"], users: [{ name: "ada", role: "member" }] };

test.each([
  ["github__delete_*", 'Write it as "github/delete_*".'],
  ["gihtub/delete_*", 'Did you mean "github"?'],
])("the pattern %s, which would deny nothing, is pointed out", (pattern, advice) => {
  expect(profileWarnings({ ...OPEN, deny: [pattern] }, TEAM)).toEqual([expect.stringContaining(advice)]);
});

test("patterns that match a server, or any to come, raise nothing", () => {
  expect(profileWarnings({ ...OPEN, allow: ["git*", "files/read_*", "files"] }, TEAM)).toEqual([]);
  expect(profileWarnings({ ...OPEN, deny: ["*/delete_*"] }, { servers: [], users: [] })).toEqual([]);
});

test("replacing a profile names the limits that were left out, and not those that were changed", () => {
  const before = { ...OPEN, allow: ["github"], deny: ["github/a"], rate_limit: { calls: 1 } };

  expect(profileWarnings({ ...OPEN, deny: ["github/b"] }, { ...TEAM, before })).toEqual([
    expect.stringContaining("its earlier --allow and --rate-limit no longer"),
  ]);
});

test("a new default profile names a member who came too early to get it", () => {
  expect(profileWarnings({ ...OPEN, name: "default" }, TEAM)).toEqual([
    expect.stringContaining("toolyard user set ada --profile default"),
  ]);
});
