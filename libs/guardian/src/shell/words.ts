import type { Word as SyntaxWord, WordPart } from "unbash";

/** Thrown at the first construct that is not known to be safe. The message completes "because …". */
export class UncoveredError extends Error {}

export interface Word {
  /** The word after quote removal. */
  value: string;
  /** Whether bash would put file names or a home folder in its place. */
  expands: boolean;
  /** Where it starts and ends in the source. */
  pos: number;
  end: number;
}

const EXPANSION_NAMES: Partial<Record<WordPart["type"], string>> = {
  SimpleExpansion: "a variable",
  ParameterExpansion: "a variable",
  CommandExpansion: "a command substitution",
  ProcessSubstitution: "a process substitution",
  ArithmeticExpansion: "arithmetic",
  BraceExpansion: "a brace expansion",
};

export function partsOf(word: SyntaxWord): readonly WordPart[] {
  return word.parts ?? [{ ...word, type: "Literal" }];
}

/** Checks again what the parser calls plain text, so that a bug in the parser lets no expansion through. */
export function readWord(word: SyntaxWord): Word {
  const bare = partsOf(word).map(unquotedText).join("");
  // `{Z..a}` yields a backtick, which bash then acts on.
  if (/[$`()<>|&;'" \t\n\\]/.test(bare) || (bare.includes("{") && /,|\.\./.test(word.text))) {
    throw new UncoveredError("it has a word that bash may expand");
  }
  const { value, pos, end } = word;
  return { value, pos, end, expands: /[*?]|^[^[]*\[.*\]|(?:^|[=:])~/s.test(bare) };
}

/** The part's text, with each stretch that is quoted or escaped replaced by `_`. */
function unquotedText(part: WordPart): string {
  switch (part.type) {
    case "Literal":
    case "Glob":
      return withoutEscapes(part.text);
    case "SingleQuoted":
      return "_";
    case "DoubleQuoted":
      for (const inner of part.parts) if (inner.type !== "Literal") throw unsupportedPart(inner);
      return /`|\$[^" ]/.test(withoutEscapes(part.text)) ? "$" : "_";
    default:
      throw unsupportedPart(part);
  }
}

function withoutEscapes(text: string): string {
  return text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : "_"));
}

function unsupportedPart({ type }: WordPart): UncoveredError {
  return new UncoveredError(`it has ${EXPANSION_NAMES[type] ?? "a word that bash expands"}`);
}
