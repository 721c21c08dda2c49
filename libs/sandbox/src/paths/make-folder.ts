import { mkdirSync } from "node:fs";

/** Says whether the folder is now there. If not, a server cannot make it either, since it is the same user. */
export function tryToMake(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return true;
  } catch {
    return false;
  }
}
