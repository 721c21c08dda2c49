import { expect, test } from "vitest";
import { profileWarnings } from "./profile-warnings.ts";

const OPEN = { name: "staff", allow: ["*"], deny: [], unmatched: [] };
const TEAM = { servers: ["github", "files"], users: [{ name: "ada", role: "member" }] };

test.each([
  ["gihtub/delete_*", 'at present. Did you mean "github"?'],
  ["gihtub__delete_*", 'at present. Did you mean "github"?'],
  ["github/delte_*", "at present."],
])("the pattern %s, which denies nothing, is pointed out", (pattern, ending) => {
  expect(profileWarnings({ ...OPEN, unmatched: [{ list: "deny", pattern }] }, TEAM)).toEqual([
    `"${pattern}" in deny matches no server, tool or prompt ${ending}`,
  ]);
});

test("each limit that a change lifts is named", () => {
  const before = { ...OPEN, allow: ["github"], deny: ["github/a", "github/b"], rate_limit: { calls: 1 } };

  expect(profileWarnings({ ...OPEN, deny: ["github/b"] }, { ...TEAM, before })).toEqual([
    `"staff" no longer has a limit on what is allowed, --deny github/a, a rate limit.`,
  ]);
});

test("a new default profile names a member who came too early to get it", () => {
  expect(profileWarnings({ ...OPEN, name: "default" }, TEAM)).toEqual([
    expect.stringContaining("toolyard user set ada --profile default"),
  ]);
});
