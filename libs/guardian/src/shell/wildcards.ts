/** Literal text, or a star. */
export type WildcardPart = string | { takesSlashes: boolean };

/**
 * Returns the text that each star matches, greedily from the left, or undefined if the word does not match. A
 * regular expression would backtrack for a time that is a power of the word's length.
 */
export function starMatches(pieces: WildcardPart[], word: string): string[] | undefined {
  // For each piece, the places in the word from which the pieces after it match to the end.
  const steps: { piece: WildcardPart; ends: boolean[] }[] = [];
  let ends = Array.from({ length: word.length + 1 }, (_, at) => at === word.length);
  for (const piece of pieces.toReversed()) {
    steps.push({ piece, ends });
    ends = startsOf(piece, ends, word);
  }
  if (!ends[0]) return undefined;

  const matched: string[] = [];
  let at = 0;
  for (const { piece, ends } of steps.reverse()) {
    if (typeof piece === "string") {
      at += piece.length;
      continue;
    }
    const slash = piece.takesSlashes ? -1 : word.indexOf("/", at);
    const end = ends.lastIndexOf(true, slash === -1 ? word.length : slash);
    matched.push(word.slice(at, end));
    at = end;
  }
  return matched;
}

/** The places from which the piece can reach one of `ends`. */
function startsOf(piece: WildcardPart, ends: boolean[], word: string): boolean[] {
  if (typeof piece === "string") {
    return ends.map((_, at) => ends[at + piece.length] === true && word.startsWith(piece, at));
  }
  const starts = [...ends];
  for (let at = word.length - 1; at >= 0; at--) {
    if (starts[at + 1] && (piece.takesSlashes || word[at] !== "/")) starts[at] = true;
  }
  return starts;
}
