import { readFileSync, statSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import type { Launch } from "../launch.ts";
import { MASK_SIGNAL, MASKED_FILES, READ_ONLY_FILES, SHELL_NAME } from "../namespaces.ts";
import { realPathOf, statsOf } from "../policy/real-path.ts";

/**
 * A mount protects a file only until something outside the sandbox replaces that file, as editors and `mcp add` do.
 * This class watches for that, and has each running sandbox cover the new file.
 */
export class FileMasks {
  readonly #watched = new Set<string>();

  /** Watches the files, and adds to the launch the lists that its sandbox needs to cover them again. */
  maintain(launch: Launch, { hidden, readOnly }: { hidden: string[]; readOnly: string[] }): Launch {
    // The path as given is watched too, since it may be a link that later leads elsewhere.
    const paths = [...new Set(hidden.flatMap((file) => [file, realPathOf(file).path]))];
    for (const path of [...paths, ...readOnly]) this.#watch(path);
    const lists = { [MASKED_FILES]: paths.join("\n"), [READ_ONLY_FILES]: readOnly.join("\n") };
    return { ...launch, env: { ...launch.env, ...lists } };
  }

  #watch(path: string): void {
    if (this.#watched.has(path) || !statsOf(dirname(path))) return;
    let seen = versionOf(path);
    const isLink = realPathOf(path).path !== path;
    const check = (_event: string, name: string | null): void => {
      // Dozens of files are watched in the home folder, where others change all the time.
      if (name !== null && name !== basename(path) && !isLink) return;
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
    if (readProc(`${pid}/cmdline`).includes(`\0${SHELL_NAME}\0`)) process.kill(Number(pid), MASK_SIGNAL);
  }
}

function readProc(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, "latin1");
  } catch {
    return "";
  }
}
