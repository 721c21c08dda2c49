import { expect, test } from "vitest";
import { suggest } from "./suggest.ts";

const names = ["files__read_file", "files__write_file", "git__log"];

test.each([
  ["files__raed_file", "files__read_file"],
  ["GIT__LOG", "git__log"],
  ["write_file", "files__write_file"],
])("%s is taken for %s", (typed, meant) => {
  expect(suggest(typed, names)).toBe(` Did you mean "${meant}"?`);
});

test("nothing is suggested for a name that is like none, or too long to compare", () => {
  const long = "x".repeat(201);
  expect([suggest("weather", names), suggest("", names), suggest(long, [`${long}y`])]).toEqual(["", "", ""]);
});
