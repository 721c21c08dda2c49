import fc from "fast-check";
import { expect, test } from "vitest";
import {
  jsonBytes,
  LARGE_JSON_BYTES,
  packJson,
  parseJsonBytes,
  RawJson,
  stringifyJson,
  unpackJson,
} from "../index.ts";
import { RAW_MARK } from "./marks.ts";
import { scanJson } from "./scan.ts";

const seeded = { seed: 20_261_231, numRuns: 2000 };
const PADDING = "é".repeat(LARGE_JSON_BYTES);
const parse = (text) => parseJsonBytes(Buffer.from(text), { big: "raw", items: { big: "raw" }, all: "list" });

function accepts(read) {
  try {
    read();
    return true;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

test("the scan accepts exactly what JSON.parse accepts", () => {
  const slip = fc.constantFrom("", ...'{}[]",:\\ \n\t\0-+.0e1Eutn/é');
  const damaged = fc
    .tuple(fc.json({ stringUnit: "binary" }), fc.nat(), fc.nat(2), slip)
    .map(
      ([text, at, cut, added]) =>
        text.slice(0, at % (text.length + 1)) + added + text.slice((at % (text.length + 1)) + cut),
    );
  const odd = [
    "",
    "01",
    "-",
    "1.",
    "1e",
    ".5",
    "[1,]",
    '{"a":1,}',
    '{"a"}',
    "{1:2}",
    "[}",
    "1 2",
    '"\\u12"',
    '"\\x"',
    '"a',
    "nul",
    "[[]",
  ];
  fc.assert(
    fc.property(damaged, (text) => {
      const bytes = Buffer.from(text);
      const isJson = accepts(() => JSON.parse(bytes.toString()));
      expect(accepts(() => [...scanJson(bytes, "raw")])).toBe(isJson);
    }),
    { ...seeded, examples: odd.map((text) => [text]) },
  );
});

test("a large document comes back as it was, also after a trip to another process", async () => {
  await fc.assert(
    fc.asyncProperty(fc.json({ stringUnit: "binary" }), async (inner) => {
      const text = `{"a":${inner},"big":[1.0,12345678901234567890,${inner},"${PADDING}"],"items":[{"big":"${PADDING}"},{"big":${inner}}]}`;
      const value = await parse(text);
      const { bytes, ...packed } = packJson(value);

      expect([value.big, value.items[0].big].map((raw) => raw instanceof RawJson)).toEqual([true, true]);
      expect(jsonBytes(value).toString() === text).toBe(true);
      expect(stringifyJson(await unpackJson(packed, bytes)) === text).toBe(true);
    }),
    { ...seeded, numRuns: 15 },
  );
});

test("a raw value is on one line and in UTF-8, and a byte order mark is no part of it", async () => {
  const bytes = Buffer.concat([
    Buffer.from(`\ufeff{"big":[\r\n"\\n${PADDING}`),
    Buffer.from([0xff]),
    Buffer.from('"]}'),
  ]);

  const value = await parseJsonBytes(bytes, { big: "raw" });

  expect(jsonBytes(value).equals(Buffer.from(`{"big":[  "\\n${PADDING}\ufffd"]}`))).toBe(true);
});

test("a string that is spelt like a placeholder stays a string", async () => {
  const text = `{"a":${JSON.stringify(`${RAW_MARK}0`)},"big":"${PADDING}"}`;

  expect(stringifyJson(await parse(text)) === text).toBe(true);
});

test("bytes from another process that are not one JSON value are refused", async () => {
  const { bytes, ...packed } = packJson(await parse(`{"big":"${PADDING}"}`));
  bytes.write('","id":"x', 1);

  await expect(unpackJson(packed, bytes)).rejects.toThrow(SyntaxError);
});

test("only the values that become objects are limited", async () => {
  const many = (count) => `[${"{},".repeat(count)}0]`;

  const { big } = await parse(`{"big":${many(3_000_000)},"all":${many(200_000)}}`);

  expect(() => big.expand()).toThrow("100000 values");
  await expect(parse(`{"other":${many(100_000)}}`)).rejects.toThrow("100000 values");
  await expect(parse(`{"all":${many(2_000_000)}}`)).rejects.toThrow("2000000 values");
});

test("the start of a raw string ends on a whole character, wherever it is cut", () => {
  const text = 'a"é\n😀\u0001\\';
  const raw = new RawJson(Buffer.from(JSON.stringify(text)), 1);

  for (let size = 1; size <= raw.bytes.length; size++) expect(text.startsWith(raw.start(size))).toBe(true);
  expect(raw.start(100)).toBe(text);
});
