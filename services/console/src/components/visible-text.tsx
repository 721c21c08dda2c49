import type { ReactNode } from "react";
import "./review.css";

/** Characters that show nothing, or that reorder or join their neighbours. A tab and a line break are plain. */
const INVISIBLE = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
/** A word, or any other single character that is not plain ASCII. */
const PIECE = /([\p{L}\p{N}]+|[^ -~\t\n])/u;
const NOT_ASCII = /[^ -~\t\n]/u;
/** Letters of other scripts, and marks, that pass for ASCII. */
const LOOK_ALIKE =
  /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\u0131\u01c0-\u01c3\u0251\u0261\u02b9-\u02c8\u2010-\u2015\u2018-\u201f\u2044\u2212\u2215-\u2217\u2223\u2236]/u;
/** Past this many in one text, the spellings are not highlighted, because that would make the page slow. */
const MAX_MARKED = 500;

interface VisibleTextProps {
  text: string;
  /** For a command or a path, where every character outside ASCII is spelt out. */
  isStrict?: boolean;
}

/** Shows text to an approver, with the code of each character that is invisible or could pass for another. */
export function VisibleText({ text, isStrict = false }: VisibleTextProps): ReactNode {
  if (!NOT_ASCII.test(text)) return text;
  const parts: ReactNode[] = [];
  let plain = "";
  for (const piece of text.split(PIECE)) {
    // A word that is wholly in another script is ordinary prose.
    const isProse = /^[\p{L}\p{N}]{2}/u.test(piece) && !/[A-Za-z]/.test(piece);
    for (const character of piece) {
      const spelling = spellingOf(character, isStrict, isProse);
      if (spelling === undefined || parts.length >= 2 * MAX_MARKED) plain += spelling ?? character;
      else {
        parts.push(
          plain,
          <mark key={parts.length} className="spelt">
            {spelling}
          </mark>,
        );
        plain = "";
      }
    }
  }
  return [...parts, plain];
}

function spellingOf(character: string, isStrict: boolean, isProse: boolean): string | undefined {
  if (!NOT_ASCII.test(character)) return undefined;
  const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  // A right-to-left letter would move the words around it in a command.
  const isRightToLeft =
    /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u.test(character);
  if (INVISIBLE.test(character) || (isStrict && isRightToLeft)) return `‹${code}›`;
  const passesForAscii =
    !NOT_ASCII.test(character.normalize("NFKC")) || (!isProse && LOOK_ALIKE.test(character));
  return isStrict || passesForAscii ? `‹${character} ${code}›` : undefined;
}
