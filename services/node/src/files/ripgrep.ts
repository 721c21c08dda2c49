import { once } from "node:events";
import { stat } from "node:fs/promises";
import { dirname, isAbsolute, relative } from "node:path";
import { Failure, onAbort } from "@toolyard/base";
import type { LaunchSpec, SupervisedProcess } from "@toolyard/upstream";
import { rgPath } from "@vscode/ripgrep";

const SEARCH_MS = 60_000;
const MAX_STDERR_LENGTH = 2000;

/** A JSON record lists every match in its line, and so can be fifty times the line's size. */
export const MAX_RECORD = 4_000_000;

type StartProcess = (launch: LaunchSpec & { cwd: string }) => SupervisedProcess;

export interface Search {
  /** A real path that has been allowed. */
  base: string;
  include?: string;
  exclude?: string;
  args: string[];
}

/** Runs ripgrep, which follows no link below the base, and skips what .gitignore names. */
export class Ripgrep {
  readonly #start: StartProcess;

  constructor(start: StartProcess) {
    this.#start = start;
  }

  /** Yields ripgrep's output, split at `separator` and cut at `MAX_RECORD`. Ending the loop stops ripgrep. */
  async *search(
    { base, include, exclude, args }: Search,
    separator: string,
    signal: AbortSignal,
  ): AsyncGenerator<string> {
    const stats = await stat(base);
    if (!stats.isDirectory() && !stats.isFile())
      throw new Failure("invalid", `${base} is not a file or directory.`);
    const globs = [
      // A glob that matches an ignored folder would bring it back.
      ...(include && !/^(?:\*\*?|\*\*\/\*)$/.test(include) ? [relativeGlob(include, base)] : []),
      ...(exclude ? [`!${relativeGlob(exclude, base)}`] : []),
      "!.git",
    ];
    const { child, stop } = this.#start({
      command: rgPath,
      args: [...COMMON_ARGS, ...globs.map((glob) => `--glob=${glob}`), ...args, "--", base],
      cwd: stats.isDirectory() ? base : dirname(base),
      env: {},
    });
    let errorText = "";
    child.stderr
      .setEncoding("utf8")
      .on("data", (text) => (errorText = (errorText + text).slice(0, MAX_STDERR_LENGTH)));
    const closed = once(child, "close");
    closed.catch(() => {});
    const timer = setTimeout(stop, SEARCH_MS);
    const stopListening = onAbort(signal, stop);
    try {
      let rest = "";
      for await (const text of child.stdout.setEncoding("utf8")) {
        const [first, ...more] = text.split(separator);
        const pieces = [rest + first.slice(0, MAX_RECORD - rest.length), ...more];
        rest = pieces.pop() ?? "";
        yield* pieces;
      }
      const [code] = await closed;
      signal.throwIfAborted();
      if (code === null)
        throw new Failure("timeout", `The search took over ${SEARCH_MS / 1000} s. Narrow its path.`);
      if (errorText) throw new Failure("invalid", errorText.replace(/^rg: /, "").trim());
    } finally {
      clearTimeout(timer);
      stopListening();
      void stop();
    }
  }
}

/** With `--no-messages`, ripgrep reports only a bad pattern. Other errors could name a hidden file. */
const COMMON_ARGS = ["--no-config", "--hidden", "--no-messages", "--no-ignore-messages", "--sort=path"];

/** Ripgrep matches globs against the path from its working directory. */
function relativeGlob(glob: string, base: string): string {
  const inside = isAbsolute(glob) ? `/${relative(base, glob)}` : glob.replace(/^\.\//, "/");
  if (!inside.split("/").includes("..")) return inside;
  throw new Failure(
    "invalid",
    `The pattern ${glob} leads out of ${base}. Give the folder to search as path.`,
  );
}
