import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyFilePatch, parsePatches } from "./patches.ts";

const SEEDED = { seed: 20_261_226, numRuns: 500 };
const patched = (text, diff, path) => applyFilePatch(text, parsePatches(diff, path)[0]);

test("a diff of any two texts turns one into the other, in the file's own line ends", () => {
  const text = fc
    .tuple(fc.array(fc.constantFrom("a", "b", "", " c", "-d", "+e", "@@")), fc.constantFrom("", "\n"))
    .map(([lines, end]) => `first\n${lines.join("\n")}${end}`);
  const lineEnd = fc.constantFrom("\n", "\r\n");
  fc.assert(
    fc.property(text, text, lineEnd, lineEnd, (before, after, inFile, inDiff) => {
      fc.pre(before !== after);
      const diff = createTwoFilesPatch("f", "f", before, after).replaceAll("\n", inDiff);
      expect(patched(before.replaceAll("\n", inFile), diff)).toBe(after.replaceAll("\n", inFile));
    }),
    SEEDED,
  );
});

test("a hunk is found when its line number is off", () => {
  expect(patched("a\nb\nc\n", "@@ -900,2 +900,2 @@\n b\n-c\n+x\n", "f")).toBe("a\nb\nx\n");
});

test.each([
  ["--- a/f\n+++ b/f\n@@ -1 +1 @@\n-z\n+x\n", "Hunk 1 does not match f"],
  ["--- a/f\n+++ b/f\n@@ -1,5 +1,5 @@\n-a\n+x\n", "count its hunk's lines"],
  ["--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "deletes or renames"],
  ["@@ -1 +1 @@\n-a\n+x\n", "names no file"],
  ["change a to x", "needs a hunk"],
])("the diff %j is refused", (diff, why) => {
  expect(() => patched("a\n", diff)).toThrow(why);
});
