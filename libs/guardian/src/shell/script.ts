import { parse, type Redirection, type Command as SyntaxCommand, type SyntaxNode } from "unbash";
import type { Access } from "../directories.ts";
import { readWord, UncoveredError, type Word } from "./words.ts";

const STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
/** Bash joins continued lines before it finds words, and the parser does so after. Between words, that is the same. */
const ODD_CONTINUATION = /(?<![^\\][ \t])\\\n|\\\n(?![ \t\w-])/;

/** When a command or redirection takes effect, as indexes into the script's list of commands. */
export interface Timing {
  /** The commands from `start` up to `end` wait for this step. Those before `start` may already have run. */
  start: number;
  end: number;
  /** The outermost pipeline or background job that it is in. Those commands may run at the same time. */
  parallel?: { start: number; end: number };
}

export interface Command extends Timing {
  words: Word[];
  inBackground: boolean;
}

interface RedirectedFile {
  word: Word;
  access: Access;
}

/** Everything that a plain script can do: run these commands, and redirect to or from these files. */
export interface Script {
  commands: Command[];
  files: (RedirectedFile & Timing)[];
}

/** Throws an `UncoveredError` unless the source is plain commands, joined in the ways listed here. */
export function readScript(source: string): Script {
  try {
    return scriptOf(source);
  } catch (error) {
    // The parser bounds most kinds of nesting, but not that of functions.
    throw error instanceof RangeError ? new UncoveredError("it is nested too deeply") : error;
  }
}

function scriptOf(source: string): Script {
  if (/(?![\t\n])\p{Cc}/u.test(source)) throw new UncoveredError("it has control characters");
  if (ODD_CONTINUATION.test(source))
    throw new UncoveredError("it continues a line other than between two words");
  const parsed = parse(source);
  if (parsed.errors?.length) throw new UncoveredError(`it does not parse (${parsed.errors[0]?.message})`);
  const script: Script = { commands: [], files: [] };

  function visit(node: SyntaxNode, parallel: Timing["parallel"], inBackground: boolean): void {
    const start = script.commands.length;
    if (node.type === "Command" || node.type === "Redirected") {
      if (node.type === "Redirected") visit(node.command, parallel, inBackground);
      else script.commands.push({ words: wordsOf(node), start, end: start + 1, parallel, inBackground });
      const timing = { start, end: script.commands.length, parallel };
      for (const file of node.redirects.flatMap(filesOf)) script.files.push({ ...file, ...timing });
    } else if (node.type === "Statement" && node.background) {
      visit(node.command, { start: parallel?.start ?? start, end: Number.POSITIVE_INFINITY }, true);
    } else if (node.type === "Statement") {
      visit(node.command, parallel, inBackground);
    } else if (node.type === "Subshell" || node.type === "BraceGroup") {
      for (const inner of node.body.commands) visit(inner, parallel, inBackground);
    } else if (node.type === "AndOr") {
      for (const inner of node.commands) visit(inner, parallel, inBackground);
    } else if (node.type === "Pipeline" && node.prefixes.length === 0) {
      const pipeline = { start, end: start };
      for (const inner of node.commands) visit(inner, parallel ?? pipeline, inBackground);
      pipeline.end = script.commands.length;
    } else {
      throw new UncoveredError("it is more than commands joined by ; & && || or |");
    }
  }

  for (const statement of parsed.commands) visit(statement, undefined, false);
  if (script.commands.length === 0) throw new UncoveredError("it has no command");
  const files = script.files.filter(({ word }) => !STREAMS.includes(word.value));
  const writesStream = script.files.some(
    ({ word, access }) => STREAMS.includes(word.value) && access === "write",
  );
  // `<file >/dev/stdin` opens the file anew, for writing.
  if (writesStream && files.some(({ access }) => access === "read")) {
    throw new UncoveredError("it reads a file, and writes to a stream that could be that file");
  }
  return { ...script, files };
}

function wordsOf({ name, prefix, args }: SyntaxCommand): Word[] {
  if ([...prefix, ...args].some(({ type }) => type === "Assignment")) {
    throw new UncoveredError("it sets a variable");
  }
  if (!name) throw new UncoveredError("it has a redirection with no command");
  return [name, ...args.filter((word) => word.type === "Word")].map(readWord);
}

function filesOf(redirect: Redirection): RedirectedFile[] {
  if (redirect.type === "HereDoc") throw new UncoveredError("it has a here-document");
  if (redirect.descriptor?.type === "FileDescriptorVariable") throw new UncoveredError("it sets a variable");
  // To bash, a number too large for a descriptor is a word.
  if ((redirect.descriptor?.value ?? 0) > 9) throw new UncoveredError("it redirects a descriptor above 9");
  const target = redirect.target && readWord(redirect.target);
  if (!target || target.expands) throw new UncoveredError("a redirection's target is not known");
  const { operator } = redirect;
  if (operator === "<<<") return [];
  if (operator === ">&" || operator === "<&") {
    // Bash expands any other target a second time.
    if (/^(?:[0-2]|-)$/.test(target.value)) return [];
    throw new UncoveredError(`${operator} is followed by something other than 0, 1, 2 or -`);
  }
  if (target.value === "/dev/null") return [];
  // Bash handles /dev/tcp and similar paths itself, without opening a file.
  if (target.value.startsWith("/dev/") && !STREAMS.includes(target.value)) {
    throw new UncoveredError(`it redirects to ${target.value}`);
  }
  return [{ word: target, access: operator === "<" ? "read" : "write" }];
}
