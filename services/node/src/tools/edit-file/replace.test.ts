import { expect, test } from "vitest";
import { replaceOnce } from "./replace.ts";

test.each([
  ["a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"],
  ["a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
  ["a\r\nb\nc\r\nd", "c", "x\ny", "a\r\nb\nx\r\ny\r\nd"],
  ["a\r\nb\r\n", "\nb", "", "a\r\n"],
  ["cost", "cost", "$& $1 $$", "$& $1 $$"],
])("in %j, replacing %j with %j gives %j", (text, oldText, newText, result) => {
  expect(replaceOnce(text, oldText, newText).text).toBe(result);
});

test.each([
  ["a\nb\na\n", "a", "more than once, at lines 1, 3"],
  ["aaa", "aa", "more than once"],
  ["\tif (a)\n", "  if  (a)", "other spaces or indentation"],
  ["a", "b", "not in the file. Read"],
])("in %j, %j is refused", (text, oldText, why) => {
  expect(() => replaceOnce(text, oldText, "x")).toThrow(why);
});
