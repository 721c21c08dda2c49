import fc from "fast-check";
import { expect, test } from "vitest";
import { maskSecrets, maskValue } from "../index.ts";

test.each([
  ["a.c abc a.c", ["a.c"], "******** abc ********"],
  ["<abcdef>", ["abcd", "cdef"], "<********>"],
  ["Bearer token!", ["token", "Bearer token"], "********!"],
  ['{"key":"a\\"b"} ?key=a%22b', ['a"b'], '{"key":"********"} ?key=********'],
  ["plain", [""], "plain"],
])("%s with the secrets %j becomes %s", (text, secrets, masked) => {
  expect(maskSecrets(text, secrets)).toBe(masked);
});

test("no secret is left, however they overlap", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1 });
  const leavesNone = fc.property(word, fc.array(word), (text, secrets) => {
    expect(secrets.filter((secret) => maskSecrets(text, secrets).includes(secret))).toEqual([]);
  });
  fc.assert(leavesNone, { seed: 1 });
});

test("a recorded value keeps 1,000 characters of a string, and 4,000 of keys and strings in all", () => {
  const textOf = (length) => "".padEnd(length, "so on ");
  expect(maskValue(textOf(1000), [])).toBe(`"${textOf(1000)}"`);
  expect(maskValue(textOf(1001), [])).toBe(`"${textOf(1000)}…"`);

  // Each value counts one more than its key, and the whole has none.
  const valueWith = (length) => ({
    a: textOf(1000),
    b: textOf(1000),
    c: textOf(1000),
    d: textOf(length - 3009),
  });
  expect(maskValue(valueWith(4000), [])).toBe(JSON.stringify(valueWith(4000)));
  expect(maskValue(valueWith(4001), [])).toBe(`${JSON.stringify(valueWith(4001)).slice(0, 4000)}…`);
});
