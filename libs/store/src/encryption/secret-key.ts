import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@toolyard/base";
import { hasCode, StoreError } from "../store-error.ts";

/** Reads the secret key, creating it on first use. Processes that start together all get the same key. */
export function loadSecretKey(file: string): string {
  let key: string;
  try {
    if (!existsSync(file)) createKeyFile(file);
    key = readFileSync(file, "utf8").trim();
  } catch (error) {
    throw new StoreError(
      `Cannot load the secret key ${file} (${messageOf(error)}). Check the path and its permissions, or set TOOLYARD_SECRET_KEY.`,
      { cause: error },
    );
  }
  if (key === "") {
    throw new StoreError(
      `The secret key ${file} is empty. Restore it from a backup, or delete it to get a new key, which cannot read what the old one encrypted.`,
    );
  }
  return key;
}

/** A hard link appears with its whole content and, unlike a rename, never replaces another process's key. */
function createKeyFile(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const temporary = `${file}.${randomUUID()}`;
  try {
    writeFileSync(temporary, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    linkSync(temporary, file);
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
}
