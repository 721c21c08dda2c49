import { RawJson } from "@toolyard/base";
import { expect, test } from "vitest";
import { mayContain } from "./raw-search.ts";

const SECRET = "sk-l/ive<ä>0123456789?>";
const STEP = 256 * 1024;
const found = (inside) => mayContain(new RawJson(Buffer.from(`"${inside}"`), 1), [SECRET]);
const escaped = [...SECRET]
  .map((letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`)
  .join("");
const base64 = (before) => Buffer.from(`${before}${SECRET}.`).toString("base64");

test.each([
  SECRET,
  escaped,
  SECRET.replace("/", "\\/"),
  base64(""),
  base64("a"),
  base64("ab"),
  base64("").replace(/.{8}/g, "$&\\n"),
])("a credential is found as %s, also across two steps", async (spelling) => {
  for (const before of [0, STEP - 9, STEP - 4, STEP])
    expect(await found(" ".repeat(before) + spelling)).toBe(true);
});

test("a value without it is known to be clean", async () => {
  expect(await found(`${SECRET.slice(0, -1)} `.repeat(30_000))).toBe(false);
});

test("backslashes that span several steps hide nothing", async () => {
  for (const before of ["", " "]) expect(await found(before + "\\\\".repeat(STEP) + escaped)).toBe(true);
});
