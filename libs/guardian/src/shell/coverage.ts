import { stat } from "node:fs/promises";
import type { Access } from "../directories.ts";
import { realPath } from "../real-path.ts";
import { isPotent } from "./builtins.ts";
import { makesLinks, movesLinks } from "./links.ts";
import { isFixed, matches, type Pattern } from "./patterns.ts";
import { type Judged, withRechecks } from "./recheck.ts";
import { type Command, readScript, type Timing } from "./script.ts";
import { Uncovered, type Word } from "./words.ts";

const MAX_FOLDERS = 16;
const MAX_FOLLOWED = 8192;
/** Linux passes a program no argument over 128 KiB. */
const MAX_SCRIPT_BYTES = 120_000;

export interface ShellRules {
  patterns: Pattern[];
  allowsPath(path: string, access: Access): boolean;
}

/** Why the rules do not cover a command line, or else the text to run for it. */
export type Coverage = { why: string; script?: undefined } | { why?: undefined; script: string };

/** Judges a command line that starts in the real folder `from`. */
export async function coverageOf(
  source: string,
  from: string,
  { patterns, allowsPath }: ShellRules,
): Promise<Coverage> {
  let followed = 0;
  async function allowed(path: string, folder: string, access: Access): Promise<string> {
    followed += path.length;
    if (followed > MAX_FOLLOWED) throw new Uncovered("its paths are too long to follow");
    const real = await realPath(path, folder).catch((error) => Promise.reject(new Uncovered(error.message)));
    if (allowsPath(real, access)) return real;
    throw new Uncovered(`it would ${access} ${real}, which no --${access}-dir covers`);
  }

  try {
    const { commands, files } = readScript(source);
    // A `cd` may fail or be skipped, so a relative path is judged from every folder it could be in.
    const folders = new Set([from]);
    const rechecked: Judged[] = [];
    async function judge(word: Word, access: Access, timing: Timing): Promise<string[]> {
      const reals: string[] = [];
      for (const folder of folders) reals.push(await allowed(word.value, folder, access));
      if (mayChange(word, timing, commands)) {
        rechecked.push({ word, reals, refusesHardLink: !(await hasHardLink(reals)) });
      }
      return reals;
    }

    for (const command of commands) {
      requirePattern(command.words, patterns);
      if (command.words[0]?.value !== "cd") continue;
      for (const real of await judge(targetOfCd(command.words), "read", command)) folders.add(real);
      if (folders.size > MAX_FOLDERS) throw new Uncovered("it changes folder too often to follow");
    }
    for (const file of files) await judge(file.word, file.access, file);
    const script = withRechecks(source, rechecked);
    if (rechecked.length > 0 && Buffer.byteLength(script) > MAX_SCRIPT_BYTES) {
      throw new Uncovered("its paths are too long to follow");
    }
    return { script };
  } catch (error) {
    if (error instanceof Uncovered) return { why: error.message };
    throw error;
  }
}

/** Whether another command may run before a path is used. It throws where checking again would not do. */
function mayChange({ value }: Word, { start, end, parallel }: Timing, commands: Command[]): boolean {
  const others = [...commands.slice(0, start), ...commands.slice(end, parallel?.end ?? end)];
  // What runs at the same time could act between the second check and the use.
  const culprit = others.find(({ words, start: place, inBackground }) =>
    inBackground || place >= (parallel?.start ?? start) ? movesLinks(words) : makesLinks(words),
  );
  if (culprit) throw new Uncovered(`${textOf(culprit.words)} could change where ${value} leads`);
  // Bash drops the line breaks that end a substitution.
  if (others.length > 0 && value.endsWith("\n")) throw new Uncovered("a path ends in a line break");
  return others.length > 0;
}

async function hasHardLink(paths: string[]): Promise<boolean> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return found.some((stats) => stats?.isFile() && stats.nlink > 1);
}

function textOf(command: Word[]): string {
  const text = command.map(({ value }) => value).join(" ");
  return JSON.stringify(text.slice(0, 200));
}

function requirePattern(command: Word[], patterns: Pattern[]): void {
  const [program] = command;
  if (program?.expands) throw new Uncovered("bash would expand a program's name");
  const matching = patterns.filter((pattern) => matches(pattern, command));
  const text = textOf(command);
  if (matching.length === 0) throw new Uncovered(`no --shell-allow pattern matches ${text}`);
  if (isPotent(command) && !matching.some(isFixed)) {
    throw new Uncovered(`bash could run the words of ${text}, which only a pattern with no * allows`);
  }
}

function targetOfCd([, target, ...more]: Word[]): Word {
  // Bash takes `..` by name, where the system follows links first.
  if (!target || target.expands || more.length > 0 || /^-|(?:^|\/)\.\.(?:\/|$)/.test(target.value)) {
    throw new Uncovered("where cd leads is not known");
  }
  return target;
}
