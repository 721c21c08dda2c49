import { type Stats, statSync } from "node:fs";
import { stat } from "node:fs/promises";

const POLL_MS = 200;
const ABSENT = "absent";

/**
 * Calls `onChange` once the file has changed and then stayed the same for one poll. Returns a stop function.
 *
 * Polling the path survives what ends an `fs.watch`: renames, symlink swaps and missing folders.
 * `fs.watchFile` polls too, but takes its first look in the background and misses a change made before it.
 */
export function watchFile(file: string, onChange: () => void): () => void {
  let seen = firstVersion(file);
  let pending = false;
  let stopped = false;
  const timer = setTimeout(poll, POLL_MS).unref();

  async function poll(): Promise<void> {
    const version = await stat(file).then(versionOf, () => ABSENT);
    if (stopped) return;
    timer.refresh();
    if (version !== seen) {
      seen = version;
      pending = true;
    } else if (pending) {
      pending = false;
      onChange();
    }
  }

  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

function firstVersion(file: string): string {
  try {
    return versionOf(statSync(file));
  } catch {
    return ABSENT;
  }
}

function versionOf({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string {
  return [dev, ino, size, mtimeMs, ctimeMs].join();
}
