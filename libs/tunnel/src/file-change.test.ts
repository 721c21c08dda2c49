import { expect, test } from "vitest";
import { parseFileChange } from "./file-change.ts";

test("a node's diff has 65,536 characters, and a longer one is left out whole", () => {
  const diff = "+".repeat(65_536);

  expect(parseFileChange({ kind: "edit", diff, more: 1 })).toEqual({ kind: "edit", diff });
  expect(parseFileChange({ kind: "edit", diff: `${diff}+` })).toEqual({
    kind: "edit",
    problem: "The diff has over 65536 characters.",
  });
  expect(parseFileChange({ kind: "other", diff })).toBeUndefined();
});
