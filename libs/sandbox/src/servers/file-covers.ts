import { readFileSync, statSync, watch } from "node:fs";
import { dirname } from "node:path";
import type { Launch } from "../launch.ts";
import { COVER_SIGNAL, COVERED_FILES, SHELL_NAME } from "../namespaces.ts";
import { realPathOf, statsOf } from "../paths/real-path.ts";

/**
 * A mount hides one file only until something outside the sandbox replaces that file, as editors and
 * `mcp add` do. This class notices, and has each running sandbox cover the new file.
 */
export class FileCovers {
  readonly #watched = new Set<string>();

  /** Adds to a launch what its sandbox needs to cover the files again. */
  keep(launch: Launch, files: string[]): Launch {
    // The typed path is kept too, since it may be a link that will lead elsewhere.
    const paths = [...new Set(files.flatMap((file) => [file, realPathOf(file).path]))];
    for (const path of paths) this.#watch(path);
    return { ...launch, env: { ...launch.env, [COVERED_FILES]: paths.join("\n") } };
  }

  #watch(path: string): void {
    if (this.#watched.has(path) || !statsOf(dirname(path))) return;
    let seen = versionOf(path);
    const check = (): void => {
      const version = versionOf(path);
      if (version !== seen) signalSandboxes();
      seen = version;
    };
    try {
      watch(dirname(path), { persistent: false }, check).on("error", () => this.#watched.delete(path));
      this.#watched.add(path);
    } catch {
      // The folder cannot be listed, or the system is out of watches. The next start tries again.
    }
  }
}

function versionOf(path: string): string | undefined {
  try {
    const { ino, ctimeMs } = statSync(path);
    return `${ino} ${ctimeMs}`;
  } catch {
    return undefined;
  }
}

function signalSandboxes(): void {
  const children = readProc(`self/task/${process.pid}/children`).split(" ").filter(Boolean);
  for (const pid of children) {
    // Until this process has reaped a child, its pid cannot become another's.
    if (readProc(`${pid}/cmdline`).includes(`\0${SHELL_NAME}\0`)) process.kill(Number(pid), COVER_SIGNAL);
  }
}

function readProc(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, "latin1");
  } catch {
    return "";
  }
}
