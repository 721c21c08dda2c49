import { constants } from "node:fs";
import { chmod, open, readdir, rm, rmdir, unlink } from "node:fs/promises";

const O_PATH = 0o10000000;

/** Deletes a folder that a server has filled. A link is deleted and never followed, and a missing path is no error. */
export async function removeTree(path: string): Promise<void> {
  if (process.platform === "linux") await removeEntry(Buffer.from(path));
  else await rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/**
 * Each entry is reached through its folder's descriptor, so a process that outlived its server cannot
 * redirect the deletion by swapping a folder for a link. Names are bytes, as they need not be valid text.
 */
async function removeEntry(path: Buffer): Promise<void> {
  try {
    const folder = await open(path, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW).catch((error) => {
      if (error.code !== "ENOTDIR") throw error;
    });
    if (!folder) return await unlink(path);
    try {
      const held = Buffer.from(`/proc/self/fd/${folder.fd}/`);
      // Some programs leave read-only folders. If the mode cannot be changed, the deletion says what is wrong.
      await chmod(held, 0o700).catch(() => {});
      for (const name of await readdir(held, "buffer")) await removeEntry(Buffer.concat([held, name]));
    } finally {
      await folder.close();
    }
    await rmdir(path);
  } catch (error) {
    // Workers that share a data directory delete the same files at once.
    if (!(error instanceof Error && "code" in error && error.code === "ENOENT")) throw error;
  }
}
