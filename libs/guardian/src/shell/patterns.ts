import { ConfigError } from "@toolyard/config";
import { parse, type Word as SyntaxWord } from "unbash";
import { readScript } from "./script.ts";
import { starMatches, type WildcardPart } from "./wildcards.ts";
import { partsOf, UncoveredError, type Word } from "./words.ts";

export interface PatternWord {
  /** The word after quote removal. */
  value: string;
  /** Absent for a word with no wildcard. */
  wildcard?: WildcardPart[];
}

export interface ShellPattern {
  source: string;
  words: PatternWord[];
  /** Whether the pattern ends in a lone `*`, which allows any further words and is not in `words`. */
  allowsMore: boolean;
}

/** A pattern is written as the command would be, so a quoted `*` is only a star. */
export function parseShellPattern(source: string): ShellPattern {
  const refuse = (why: string): ConfigError =>
    new ConfigError(`The shell pattern "${source}" could never match, because ${why}.`);
  try {
    readScript(source);
  } catch (error) {
    throw error instanceof UncoveredError ? refuse(error.message) : error;
  }
  const [statement, ...more] = parse(source).commands;
  const command = statement?.command;
  if (command?.type !== "Command" || more.length > 0 || command.redirects.length > 0) {
    throw refuse('each command is matched by itself. Give one pattern for each, such as "git *"');
  }
  const words = [command.name, ...command.args].filter((word) => word?.type === "Word");
  const allowsMore = words.at(-1)?.text === "*";
  return { source, words: words.slice(0, allowsMore ? -1 : undefined).map(patternWordOf), allowsMore };
}

export function isFixed({ words, allowsMore }: ShellPattern): boolean {
  return !allowsMore && words.every(({ wildcard }) => !wildcard);
}

export function matches(pattern: ShellPattern, command: Word[]): boolean {
  if (!pattern.allowsMore && command.length !== pattern.words.length) return false;
  return pattern.words.every((expected, index) => {
    const word = command[index];
    return word !== undefined && !word.expands && matchesWord(expected, word.value);
  });
}

function patternWordOf(word: SyntaxWord): PatternWord {
  const parts = partsOf(word);
  if (!parts.some((part) => part.type === "Glob" && part.kind === "star")) return { value: word.value };
  const pieces = parts.map((part): WildcardPart => {
    if (part.type === "Glob" && part.kind === "star") return { takesSlashes: part.text !== "*" };
    const inner = part.type === "DoubleQuoted" ? part.parts : [part];
    return inner.map((piece) => ("value" in piece ? piece.value : "")).join("");
  });
  return { value: word.value, wildcard: pieces };
}

/** Matching takes a step for each character and each piece of the pattern. */
const MAX_WILDCARD_WORD = 1024;

function matchesWord({ value, wildcard }: PatternWord, word: string): boolean {
  if (!wildcard) return word === value;
  const match = word.length <= MAX_WILDCARD_WORD && starMatches(wildcard, word);
  if (!match) return false;
  // No wildcard matches `..`, by itself or together with a dot beside it.
  return (
    countParentSegments(word) <= countParentSegments(value) &&
    match.every((matched) => countParentSegments(matched) === 0)
  );
}

function countParentSegments(path: string): number {
  return path.split("/").filter((segment) => segment === "..").length;
}
