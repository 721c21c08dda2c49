import { stat } from "node:fs/promises";
import type { Access } from "../directories.ts";
import { realPath } from "../real-path.ts";
import { isUnsafeBuiltin } from "./builtins.ts";
import { makesLinks, movesLinks } from "./links.ts";
import { isFixed, matches, type ShellPattern } from "./patterns.ts";
import { quote, Reasons } from "./reasons.ts";
import { type CheckedPath, withRechecks } from "./recheck.ts";
import { type Command, readScript, type Timing } from "./script.ts";
import { UncoveredError, type Word } from "./words.ts";

const MAX_FOLDERS = 16;
const MAX_TOTAL_PATH_LENGTH = 8192;
/** Linux passes a program no argument over 128 KiB. */
const MAX_SCRIPT_BYTES = 120_000;

export interface ShellRules {
  patterns: ShellPattern[];
  allowsPath(path: string, access: Access): boolean;
}

/** Either the reason that the rules do not cover a command line, or the script to run for it. */
export type Coverage = { why: string; script?: undefined } | { why?: undefined; script: string };

/** Checks a command line against the rules. `from` is the real path of the folder that it starts in. */
export async function coverageOf(
  source: string,
  from: string,
  { patterns, allowsPath }: ShellRules,
): Promise<Coverage> {
  const reasons = new Reasons();
  let followed = 0;
  async function follow(path: string, folder: string, access: Access): Promise<string> {
    followed += path.length;
    if (followed > MAX_TOTAL_PATH_LENGTH) throw new UncoveredError("its paths are too long to follow");
    const real = await realPath(path, folder).catch((error) =>
      Promise.reject(new UncoveredError(error.message)),
    );
    if (!allowsPath(real, access)) reasons.add(`it would ${access} ${real}, which no --${access}-dir covers`);
    return real;
  }

  try {
    const { commands, files } = readScript(source);
    // A `cd` may fail or be skipped, so a relative path is judged from every folder it could be in.
    const folders = new Set([from]);
    const rechecked: CheckedPath[] = [];
    async function checkPath(word: Word, access: Access, timing: Timing): Promise<string[]> {
      const realPaths: string[] = [];
      for (const folder of folders) realPaths.push(await follow(word.value, folder, access));
      if (mayChange(word, timing, commands)) {
        rechecked.push({ word, realPaths, refusesHardLink: !(await hasHardLink(realPaths)) });
      }
      return realPaths;
    }

    async function checkCd(command: Command): Promise<void> {
      if (folders.size <= MAX_FOLDERS)
        for (const real of await checkPath(targetOfCd(command.words), "read", command)) folders.add(real);
      if (folders.size > MAX_FOLDERS) throw new UncoveredError("it changes folder too often to follow");
    }

    for (const command of commands) {
      checkPattern(command.words, patterns, reasons);
      if (command.words[0]?.value === "cd") await reasons.collect(() => checkCd(command));
    }
    for (const file of files) await reasons.collect(() => checkPath(file.word, file.access, file));
    if (!reasons.isEmpty) return { why: reasons.describe(files) };
    const script = withRechecks(source, rechecked);
    if (rechecked.length > 0 && Buffer.byteLength(script) > MAX_SCRIPT_BYTES) {
      throw new UncoveredError("its paths are too long to follow");
    }
    return { script };
  } catch (error) {
    if (error instanceof UncoveredError) return { why: error.message };
    throw error;
  }
}

/** Whether another command may run before a path is used. Throws if a second check could not make that safe. */
function mayChange({ value }: Word, { start, end, parallel }: Timing, commands: Command[]): boolean {
  const others = [...commands.slice(0, start), ...commands.slice(end, parallel?.end ?? end)];
  // A concurrent command could change the path between the second check and its use.
  const offender = others.find(({ words, start: place, inBackground }) =>
    inBackground || place >= (parallel?.start ?? start) ? movesLinks(words) : makesLinks(words),
  );
  if (offender) throw new UncoveredError(`${textOf(offender.words)} could change where ${value} leads`);
  // Bash drops the line breaks that end a substitution.
  if (others.length > 0 && value.endsWith("\n")) throw new UncoveredError("a path ends in a line break");
  return others.length > 0;
}

async function hasHardLink(paths: string[]): Promise<boolean> {
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return found.some((stats) => stats?.isFile() && stats.nlink > 1);
}

function textOf(command: Word[]): string {
  return quote(command.map(({ value }) => value).join(" "));
}

function checkPattern(command: Word[], patterns: ShellPattern[], reasons: Reasons): void {
  const text = textOf(command);
  const matching = patterns.filter((pattern) => matches(pattern, command));
  if (command[0]?.expands) reasons.add(`bash would expand a program's name in ${text}`);
  else if (matching.length === 0) reasons.addUnmatched(text);
  else if (isUnsafeBuiltin(command) && !matching.some(isFixed))
    reasons.add(`bash could run the words of ${text}, which only a pattern with no * allows`);
}

function targetOfCd([, target, ...more]: Word[]): Word {
  // Bash resolves `..` as text, while the system follows links first.
  if (!target || target.expands || more.length > 0 || /^-|(?:^|\/)\.\.(?:\/|$)/.test(target.value)) {
    throw new UncoveredError("where cd leads is not known");
  }
  return target;
}
