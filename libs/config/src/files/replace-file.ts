import { randomUUID } from "node:crypto";
import { lstat, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * Puts the content at `path` in one step, keeping the mode and owner of a file that is there.
 * write-file-atomic takes a short write for a whole one, and so loses the file when a disk fills.
 */
export async function replaceFile(
  path: string,
  content: string | Uint8Array,
  newMode = 0o666,
): Promise<void> {
  const found = await lstat(path).catch(() => undefined);
  const old = found?.isFile() ? found : undefined;
  const temporary = join(dirname(path), `.toolyard-${randomUUID()}`);
  const file = await open(temporary, "wx", old ? 0o600 : newMode);
  try {
    await file.writeFile(content);
    if (old) {
      // Only root may change a file's owner.
      await file.chown(old.uid, old.gid).catch(() => {});
      await file.chmod(old.mode);
    }
    await file.sync();
    await file.close();
    await rename(temporary, path);
  } catch (error) {
    await file.close();
    await rm(temporary, { force: true });
    throw error;
  }
}
