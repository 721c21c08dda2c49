import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { ConfigError } from "../errors/config-error.ts";
import { fileError } from "../errors/problem.ts";

const REASONS: Record<string, string> = {
  EACCES: "permission is denied; check its owner and mode",
  EISDIR: "it is a folder; give the path of a file",
  ENOENT: "it does not exist; check the path",
  EROFS: "the file system is read-only",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text (UTF-16 or ANSI, perhaps); save it as UTF-8",
};

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The file's text with any BOM kept, so that an edit can keep it too. Undefined when there is no file. */
export async function readText(file: string): Promise<string | undefined> {
  try {
    return UTF8.decode(await readFile(file));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw accessError(file, "read the file", error);
  }
}

/** The text of bytes that do not come from a file. `source` names them in an error. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return UTF8.decode(bytes);
  } catch (error) {
    throw accessError(source, "read it", error);
  }
}

/** Editors empty a file before they write it, so a file in use that has become blank is taken for half-written. */
export function refuseIfBlank(text: string | undefined, file: string, meantEmpty: string): void {
  if (text?.trim() === "")
    throw fileError(
      file,
      undefined,
      `is empty, as during a save; to define nothing, write ${meantEmpty} in it.`,
    );
}

/** Reads a file that a setting names, which must therefore exist. */
export function readNamedFile(file: string, namedBy: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw accessError(file, `read the file named by ${namedBy}`, error);
  }
}

export function accessError(file: string, action: string, error: unknown): ConfigError {
  const code = errorCode(error);
  return fileError(file, undefined, `cannot ${action}: ${REASONS[code] ?? code}`);
}

function errorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "unknown error";
}
