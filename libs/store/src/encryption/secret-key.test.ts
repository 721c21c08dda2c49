import { statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, it } from "vitest";
import { scratchPath } from "../scratch.fixture.ts";
import { loadSecretKey } from "./secret-key.ts";

it("creates a private, random key once", () => {
  const file = scratchPath("new/key");
  const key = loadSecretKey(file);
  expect(Buffer.from(key, "base64url")).toHaveLength(32);
  expect(loadSecretKey(file)).toBe(key);
  expect(loadSecretKey(scratchPath("key"))).not.toBe(key);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(file)).mode & 0o777).toBe(0o700);
});

it("reads an existing key without its line ending", () => {
  const file = scratchPath("key");
  writeFileSync(file, "restored\r\n");
  expect(loadSecretKey(file)).toBe("restored");
});

it("refuses an empty key rather than replacing it", () => {
  const file = scratchPath("key");
  writeFileSync(file, "\n");
  expect(() => loadSecretKey(file)).toThrow(`${file} is empty`);
});

it("names a file that cannot be read", () => {
  const folder = dirname(scratchPath());
  expect(() => loadSecretKey(folder)).toThrow(`Cannot load the secret key ${folder}`);
});
