import { posix } from "node:path";
import type { PatternWord, ShellPattern } from "./patterns.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Programs that run the script or program named by their first operand. */
const LAUNCHERS = new Set(
  words(`
    ash bash csh dash fish ksh pwsh powershell sh tcsh zsh busybox
    bun deno elixir groovy ipython java jshell julia lua luajit node nodejs osascript perl php pypy
    python py r rscript ruby tclsh ts-node tsx
    . builtin command eval exec source
    bunx doas env nice nohup npx pkexec pnpx setsid stdbuf strace sudo time uvx xargs
    code cprofile pdb profile runpy timeit trace
  `),
);

/** Programs that launch something after one of these words. */
const SUBCOMMANDS = new Map(
  Object.entries({
    bun: "run x exec",
    bundle: "exec",
    cargo: "run",
    conda: "run",
    deno: "run eval serve task",
    go: "run",
    hatch: "run",
    mise: "exec x run",
    npm: "exec x run run-script",
    pdm: "run",
    pipenv: "run",
    pipx: "run",
    pixi: "run exec",
    pnpm: "exec dlx run",
    poetry: "run",
    uv: "run tool",
    yarn: "exec dlx run node",
  }).map(([program, names]) => [program, words(names)]),
);

/** Programs that can be given code or a command at any place in their arguments. */
const OPEN_ENDED = new Set(
  words(`
    awk gawk mawk find sed ssh su runuser chroot nsenter unshare flock timeout watch taskset ionice
    parallel script screen tmux expect gdb vi vim nvim emacs docker podman kubectl nix nix-shell
  `),
);

/** With these options an interpreter runs its standard input, whatever word follows. */
const READS_INPUT = ["-", "-s", "-o", "-O"];

/** The longest file name that a file system allows. */
const MAX_NAME = 255;

/** Whether a pattern lets the caller choose the code that runs. It errs towards yes. */
export function runsArbitraryCode({ words: given, allowsMore }: ShellPattern): boolean {
  const isOpen = allowsMore || given.some(({ wildcard }) => wildcard);
  const endsInLauncher = given.slice(-1).some(isLauncher);

  /** Returns the verdict if the word at this index settles it, or else the index of the next word to check. */
  function judge(at: number): boolean | number {
    const [first, next, third] = given.slice(at, at + 3);
    // With nothing to run, an interpreter reads its input.
    if (!first || first.wildcard || /^\/(?:dev|proc)\//.test(first.value)) return true;
    if (READS_INPUT.includes(first.value)) return true;
    // What follows an option may be its value, so the program may be any later word.
    if (first.value.startsWith("-")) return isOpen || endsInLauncher || at + 1;
    if (first.value.includes("=")) return isOpen || at + 1;
    const program = programOf(first);
    if (!isOpen && ["--version", "--test"].includes(next?.value ?? "")) return false;
    if (OPEN_ENDED.has(program)) return isOpen || given.slice(at + 1).some(isLauncher);
    const subcommands = SUBCOMMANDS.get(program);
    if (next && subcommands?.includes(next.value)) return at + (third?.value === "run" ? 3 : 2);
    if (LAUNCHERS.has(program)) return at + (next?.value === "-m" ? 2 : 1);
    if (subcommands && next && isLauncher(next)) return at + 1;
    // The subcommand itself may be left open.
    return subcommands !== undefined && isOpen && (!next || !!next.wildcard || next.value.startsWith("-"));
  }

  let verdict = judge(0);
  while (typeof verdict === "number") verdict = judge(verdict);
  return verdict;
}

function isLauncher(word: PatternWord): boolean {
  return LAUNCHERS.has(programOf(word));
}

/** `/usr/bin/python3.12` is `python`, and `tsx@latest` is `tsx`. */
function programOf({ value }: PatternWord): string {
  return posix
    .basename(value)
    .slice(0, MAX_NAME)
    .toLowerCase()
    .replace(/(?<=\w)(?:[\d.]+|@.*)$/, "");
}
