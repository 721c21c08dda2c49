import { mkdirSync } from "node:fs";

/** Returns whether the folder now exists. If not, a server cannot make it either, being the same user. */
export function tryMakeFolder(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return true;
  } catch {
    return false;
  }
}
