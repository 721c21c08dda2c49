import { access, constants, lstat, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { Failure } from "@toolyard/base";
import { replaceFile } from "@toolyard/config";
import pLimit from "p-limit";
import { withVerifiedFolder } from "./verified-folder.ts";

const MAX_BYTES = 16 * 1024 * 1024;
const BOM = "\uFEFF";

export interface TextFile {
  bom: string;
  text: string;
}

/** Reads and writes real paths that have been allowed. */
export class Files {
  /** Edits run one at a time, so that two edits of one file cannot overwrite each other. */
  readonly serialise = pLimit(1);

  async read(path: string): Promise<TextFile> {
    // Opening a pipe would otherwise wait for a writer.
    const file = await withVerifiedFolder(path, (name) =>
      open(name, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
    );
    try {
      const stats = await file.stat();
      if (!stats.isFile()) throw notAFile(path, stats.isDirectory());
      if (stats.size > MAX_BYTES)
        throw new Failure("too_large", `${path} is over 16 MiB. Search it with grep.`);
      const whole = decode(await file.readFile(), path);
      return whole.startsWith(BOM) ? { bom: BOM, text: whole.slice(1) } : { bom: "", text: whole };
    } finally {
      await file.close();
    }
  }

  /** Throws unless `write` could replace the file. Resolves with whether the file exists. */
  async checkWritable(path: string): Promise<boolean> {
    const stats = await lstat(path).catch((error) =>
      error.code === "ENOENT" ? undefined : Promise.reject(error),
    );
    if (!stats) return false;
    if (!stats.isFile()) throw notAFile(path, stats.isDirectory());
    // A rename would replace even a read-only file.
    await access(path, constants.W_OK);
    return true;
  }

  /** Writes atomically, and keeps the file's mode and owner. */
  async write(path: string, content: string | Uint8Array): Promise<void> {
    if (!(await this.checkWritable(path))) await makeFolder(dirname(path));
    await withVerifiedFolder(path, (name) => replaceFile(name, content));
  }
}

async function makeFolder(path: string): Promise<void> {
  if (await lstat(path).catch(() => undefined)) return;
  await makeFolder(dirname(path));
  await withVerifiedFolder(path, (name) => mkdir(name));
}

function decode(bytes: Buffer, path: string): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {}
  throw new Failure(
    "invalid",
    `${path} is not UTF-8 text. It is binary, or in another encoding such as UTF-16.`,
  );
}

function notAFile(path: string, isDirectory: boolean): Failure {
  const kind = isDirectory ? "a directory, not a file" : "not a regular file";
  return new Failure("invalid", `${path} is ${kind}.`);
}
