import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { statsOf } from "./policy/real-path.ts";

let root: string | undefined;

/**
 * Returns the owner's temporary folder, for use when Landlock cannot allow /tmp. The folder lasts until this
 * process ends. Its path is short, since a socket's path is limited to 107 bytes.
 */
export function tempFolderOf(owner: string): string {
  // A system may clear /tmp of what has not been used for days.
  if (!root || statsOf(root)?.uid !== process.getuid?.()) root = makeRoot();
  const folder = join(root, hash("sha256", owner, "base64url").slice(0, 12));
  if (statsOf(folder)?.isDirectory()) return folder;
  rmSync(folder, { force: true });
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}

function makeRoot(): string {
  const made = realpathSync(mkdtempSync(join(tmpdir(), "toolyard-tmp-")));
  process.once("exit", () => {
    try {
      rmSync(made, { recursive: true, force: true });
    } catch {
      // A server may have left a folder that is read-only.
    }
  });
  return made;
}
