import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_JSON_DEPTH, parseJson, stringifyJson } from "./json.ts";

const seeded = { seed: 20_261_225, numRuns: 300 };

test("any JSON text comes back as it was", () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: "binary" }), (text) => {
      expect(stringifyJson(parseJson(text))).toBe(text);
    }),
    seeded,
  );
});

test("an integer keeps every digit, and digits in a string are left alone", () => {
  fc.assert(
    fc.property(fc.bigInt(), (integer) => {
      const text = `{"n":${integer},"list":[${integer}],"text":"\\\\\\"${integer}"}`;
      expect(stringifyJson(parseJson(text))).toBe(text);
    }),
    seeded,
  );
});

test("nesting is taken up to the limit, and brackets in a string do not count", () => {
  const nested = (depth) => `${"[".repeat(depth)}"${"[".repeat(1000)}"${"]".repeat(depth)}`;

  expect(parseJson(nested(MAX_JSON_DEPTH))).toEqual(JSON.parse(nested(MAX_JSON_DEPTH)));
  expect(() => parseJson(nested(MAX_JSON_DEPTH + 1))).toThrow("nested deeper");
});

test.each(['["\\uf8fftoolyard-integer:007"]', '{"\\uf8fftoolyard-integer:12345678901234567890":1}'])(
  "%s, which looks like a marked integer, is relayed as it is",
  (text) => {
    expect(JSON.parse(stringifyJson(parseJson(text)))).toEqual(JSON.parse(text));
  },
);

test.each(["{12345678901234567890:1}", "{12345678901234567890 :1}"])("%s is not JSON", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});
