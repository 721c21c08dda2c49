import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, FUZZING, fuzz } from "../../../test/support/fuzzing.ts";
import { allowsTool, approvalFor, showsServer } from "./selection.ts";

const PIECES = ["*", "**", "/", "*/", "*a", ".", "?", "(", "[a-z]", "$"];
/** As long as a profile's may be. */
const near = (...samples: string[]) =>
  fc
    .oneof(fc.constantFrom(...samples), damaged(fc.constantFrom(...samples), PIECES))
    .map((text) => text.slice(0, 500));

test("whatever a pattern would allow, it denies under deny and marks under approval", FUZZING, async () => {
  const inputs = fc.tuple(
    near("*", "git*", "github/*", "*/delete_*", "github__*"),
    near("github"),
    near("delete_repo"),
  );
  await fuzz(inputs, { runs: 500, outcomes: ["named", "other"] }, ([pattern, server, tool]) => {
    const isNamed = allowsTool({ allow: [pattern], deny: [] }, { name: server })(tool);
    const marking = { allow: ["*"], deny: [], pins: [], approval: { [pattern]: "prompt" as const } };
    expect(allowsTool({ allow: ["*"], deny: [pattern] }, { name: server })(tool)).toBe(!isNamed);
    expect(approvalFor(marking, { name: server }, tool)).toBe(isNamed ? "prompt" : undefined);
    expect(allowsTool({ allow: [`${server}/${tool}`], deny: [] }, { name: server })(tool)).toBe(true);
    if (isNamed) expect(showsServer({ allow: [pattern], deny: [] }, { name: server })).toBe(true);
    return isNamed ? "named" : "other";
  });
});
