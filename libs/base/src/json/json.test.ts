import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, parseJson, parsePayload, sortKeys, storedJson, stringifyJson } from "../index.ts";
import { MAX_JSON_DEPTH } from "./guard.ts";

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

const OLD_MARK = "\uf8fftoolyard-integer:";
const literal = fc.oneof(
  fc.stringMatching(/^-?[01](\.0{0,8}[05]{1,2})?$/),
  fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/, { size: "max" }),
);
const PIECES = [
  "\udead",
  "\uf8ff",
  "\udead\uf8ffnumber:",
  "\udead\uf8ffstring:",
  OLD_MARK,
  "\ud83d",
  '"',
  "\\",
  ":",
];
const markLike = fc
  .array(fc.constantFrom(...PIECES, "1.0", "12345678901234567890"), { maxLength: 4 })
  .map((pieces) => JSON.stringify(pieces.join("")));

test("a payload crosses a queue and a store with every number and string spelt as it was", () => {
  fc.assert(
    fc.property(literal, markLike, markLike, (number, string, key) => {
      const text = `{"arguments":{${key}:[${number},${string},{"n":${number}}]}}`;
      const queued = JSON.parse(Buffer.from(JSON.stringify(parseJson(text))).toString());
      const stored = storedJson.parse(Buffer.from(storedJson.stringify(queued)).toString());
      expect(stringifyJson(stored)).toBe(text);
      expect(stringifyJson(parsePayload(stringifyJson(stored, 2)))).toBe(text);
    }),
    { ...seeded, numRuns: 3000 },
  );
});

test.each([
  "-0",
  "-0.0",
  "1e999",
  "-1E-999",
  "0.10000000000000001",
  "9007199254740993.0",
  "1".padEnd(25, "0"),
])("%s, which a double would change, is kept outside a payload too", (number) => {
  expect(stringifyJson(parseJson(`{"maximum":${number}}`))).toBe(`{"maximum":${number}}`);
});

test("beside a payload, 1.0 is read as the number 1", () => {
  const message = parseJson('{"params":{"arguments":{"a":[1.0]},"n":2.50},"result":{"data":[]},"id":1e0}');
  expect(message).toMatchObject({ params: { n: 2.5 }, id: 1 });
});

test.each(['"\\uDEAD\\uF8FFnumber:1"', '"\udead\uf8ff\\u006eumber:1"', `"${OLD_MARK}12345678901234567890"`])(
  "%j stays a string, however its characters are escaped",
  (text) => {
    expect(JSON.parse(stringifyJson(parseJson(text)))).toBe(JSON.parse(text));
  },
);

test("what release 0.1.0 stored is read as that release read it, and has the same digest", () => {
  const old = { b: `${OLD_MARK}12345678901234567890`, a: `${OLD_MARK}007`, data: [1, 0.1] };
  const text = `{"b":12345678901234567890,"a":"${OLD_MARK}007","data":[1,0.1]}`;
  expect(stringifyJson(storedJson.parse(JSON.stringify(old)))).toBe(text);
  const resent = parseJson(text.replace("[1,0.1]", "[1.0,0.10000000000000001]"));
  expect(canonicalJson(resent)).toBe(JSON.stringify(old, sortKeys));
});

test.each(["{12345678901234567890:1}", "{12345678901234567890 :1}"])("%s is not JSON", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});
