import { constants, open, readlink } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { Failure } from "@toolyard/base";

/** Linux's flag for opening a folder without reading it. */
const O_PATH = 0o10000000;

/**
 * Opens a real path's folder and calls `use` with a name relative to that descriptor, like `openat`. A running
 * command then cannot swap the folder for a link. Only Linux has such names, and only Linux has the sandbox.
 */
export async function withVerifiedFolder<T>(path: string, use: (name: string) => Promise<T>): Promise<T> {
  if (process.platform !== "linux") return use(path);
  const rethrow = (error: Error): never => {
    throw Object.assign(error, { path });
  };
  const folder = await open(dirname(path), O_PATH | constants.O_DIRECTORY).catch(rethrow);
  try {
    const alias = `/proc/self/fd/${folder.fd}`;
    if ((await readlink(alias)) === dirname(path))
      return await use(`${alias}/${basename(path)}`).catch(rethrow);
    throw new Failure("forbidden", `${path} now leads elsewhere than it did, so nothing was done.`);
  } finally {
    await folder.close();
  }
}
