import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchPath } from "../files/scratch.fixture.ts";
import { readSecret } from "../index.ts";

function fileWith(text: string): string {
  const file = scratchPath("secret");
  writeFileSync(file, text);
  return file;
}

test("a secret comes from the variable or its file, and an empty variable is unset", () => {
  expect(readSecret({ KEY: "one", KEY_FILE: "" }, "KEY")).toBe("one");
  expect(readSecret({ KEY: "", KEY_FILE: fileWith("\uFEFFtwo\r\n") }, "KEY")).toBe("two");
  expect(readSecret({ KEY: "" }, "KEY")).toBeUndefined();
});

test("two sources, an empty file and a missing file are refused", () => {
  expect(() => readSecret({ KEY: "one", KEY_FILE: fileWith("two") }, "KEY")).toThrow("both set");
  expect(() => readSecret({ KEY_FILE: fileWith("\n") }, "KEY")).toThrow("KEY_FILE is empty");
  expect(() => readSecret({ KEY_FILE: scratchPath("absent") }, "KEY")).toThrow("KEY_FILE: it does not exist");
});
