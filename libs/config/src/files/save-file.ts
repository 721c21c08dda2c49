import { mkdir, readlink, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { accessError } from "./read-text.ts";
import { replaceFile } from "./replace-file.ts";

/** Writes a config file in one step. A new one, which may come to hold secrets, is its owner's alone. */
export async function saveFile(file: string, text: string): Promise<void> {
  try {
    const target = await linkTarget(file);
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await replaceFile(target, text, 0o600);
  } catch (error) {
    throw accessError(file, "write the file", error);
  }
}

/** Follows symbolic links, even dangling ones, so that saving does not replace the link. */
async function linkTarget(file: string): Promise<string> {
  const link = await readlink(file).catch(() => undefined);
  return link === undefined ? file : linkTarget(resolve(await realpath(dirname(file)), link));
}
