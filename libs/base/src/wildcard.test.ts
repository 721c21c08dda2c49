import fc from "fast-check";
import { expect, test } from "vitest";
import { PatternSet } from "./wildcard.ts";

test("a set of patterns, of any size, matches what their regular expressions match", () => {
  const textOf = (letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(
      fc.array(textOf("aabbcc*"), { maxLength: 40, size: "max" }),
      textOf("abc"),
      (patterns, text) => {
        const isMatch = patterns.some((pattern) =>
          new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text),
        );
        expect(new PatternSet(patterns).matches(text)).toBe(isMatch);
      },
    ),
    { seed: 20_261_231, numRuns: 2000 },
  );
});
