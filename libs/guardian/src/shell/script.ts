import { type Command, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Access } from "../directories.ts";
import { readWord, Uncovered, type Word } from "./words.ts";

const STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
/** Bash joins continued lines before it finds words, and the parser does so after. Between words, that is the same. */
const ODD_CONTINUATION = /(?<![^\\][ \t])\\\n|\\\n(?![ \t\w-])/;

/** All that an inert script can do: run these commands, and redirect to or from these files. */
export interface Script {
  commands: Word[][];
  files: { path: string; access: Access }[];
}

/** Throws `Uncovered` unless the source is plain commands, joined in the ways listed here. */
export function readScript(source: string): Script {
  try {
    return scriptOf(source);
  } catch (error) {
    // The parser bounds most kinds of nesting, but not that of functions.
    throw error instanceof RangeError ? new Uncovered("it is nested too deeply") : error;
  }
}

function scriptOf(source: string): Script {
  if (/(?![\t\n])\p{Cc}/u.test(source)) throw new Uncovered("it has control characters");
  if (ODD_CONTINUATION.test(source)) throw new Uncovered("it continues a line other than between two words");
  const parsed = parse(source);
  if (parsed.errors?.length) throw new Uncovered(`it does not parse (${parsed.errors[0]?.message})`);
  const script: Script = { commands: [], files: [] };

  function visit(node: SyntaxNode): void {
    if (node.type === "Command") {
      script.commands.push(wordsOf(node));
      script.files.push(...node.redirects.flatMap(filesOf));
    } else if (node.type === "Redirected") {
      visit(node.command);
      script.files.push(...node.redirects.flatMap(filesOf));
    } else if (node.type === "Statement") {
      visit(node.command);
    } else if (node.type === "Subshell" || node.type === "BraceGroup") {
      node.body.commands.forEach(visit);
    } else if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0)) {
      node.commands.forEach(visit);
    } else {
      throw new Uncovered("it is more than commands joined by ; & && || or |");
    }
  }

  parsed.commands.forEach(visit);
  if (script.commands.length === 0) throw new Uncovered("it has no command");
  const files = script.files.filter(({ path }) => !STREAMS.includes(path));
  const writesStream = script.files.some(({ path, access }) => STREAMS.includes(path) && access === "write");
  // `<file >/dev/stdin` opens the file anew, for writing.
  if (writesStream && files.some(({ access }) => access === "read")) {
    throw new Uncovered("it reads a file, and writes to a stream that could be that file");
  }
  return { ...script, files };
}

function wordsOf({ name, prefix, args }: Command): Word[] {
  if ([...prefix, ...args].some(({ type }) => type === "Assignment")) {
    throw new Uncovered("it sets a variable");
  }
  if (!name) throw new Uncovered("it has a redirection with no command");
  return [name, ...args.filter((word) => word.type === "Word")].map(readWord);
}

function filesOf(redirect: Redirection): Script["files"] {
  if (redirect.type === "HereDoc") throw new Uncovered("it has a here-document");
  if (redirect.descriptor?.type === "FileDescriptorVariable") throw new Uncovered("it sets a variable");
  // To bash, a number too large for a descriptor is a word.
  if ((redirect.descriptor?.value ?? 0) > 9) throw new Uncovered("it redirects a descriptor above 9");
  const target = redirect.target && readWord(redirect.target);
  if (!target || target.expands) throw new Uncovered("a redirection's target is not known");
  const { operator } = redirect;
  if (operator === "<<<") return [];
  if (operator === ">&" || operator === "<&") {
    // Bash expands any other target a second time.
    if (/^(?:[0-2]|-)$/.test(target.value)) return [];
    throw new Uncovered(`${operator} is followed by something other than 0, 1, 2 or -`);
  }
  if (target.value === "/dev/null") return [];
  // Bash itself answers for /dev/tcp and its like.
  if (target.value.startsWith("/dev/") && !STREAMS.includes(target.value)) {
    throw new Uncovered(`it redirects to ${target.value}`);
  }
  return [{ path: target.value, access: operator === "<" ? "read" : "write" }];
}
