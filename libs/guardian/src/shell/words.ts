import type { Word as SyntaxWord, WordPart } from "unbash";

/** Thrown at the first thing that is not known to be inert. The message completes "because …". */
export class Uncovered extends Error {}

export interface Word {
  /** After quote removal. */
  value: string;
  /** Whether bash would put file names or a home folder in its place. */
  expands: boolean;
  /** Where it starts and ends in the source. */
  pos: number;
  end: number;
}

const NAMES: Partial<Record<WordPart["type"], string>> = {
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

/** What the parser calls plain text is checked again, so that one mistake of its own lets nothing by. */
export function readWord(word: SyntaxWord): Word {
  const bare = partsOf(word).map(unquotedText).join("");
  // `{Z..a}` yields a backtick, which bash then acts on.
  if (/[$`()<>|&;'" \t\n\\]/.test(bare) || (bare.includes("{") && /,|\.\./.test(word.text))) {
    throw new Uncovered("it has a word that bash may expand");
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
      for (const inner of part.parts) if (inner.type !== "Literal") throw unknown(inner);
      return /`|\$[^" ]/.test(withoutEscapes(part.text)) ? "$" : "_";
    default:
      throw unknown(part);
  }
}

function withoutEscapes(text: string): string {
  return text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : "_"));
}

function unknown({ type }: WordPart): Uncovered {
  return new Uncovered(`it has ${NAMES[type] ?? "a word that bash expands"}`);
}
