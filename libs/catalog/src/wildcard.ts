/** The fixed parts of a pattern, with any text allowed between them. With no wildcard there is no `last`. */
export interface Wildcard {
  first: string;
  middle: string[];
  last: string | undefined;
}

export function parseWildcard(pattern: string, placeholder: string | RegExp): Wildcard {
  const [first = "", ...middle] = pattern.split(placeholder);
  const last = middle.pop();
  return { first, middle, last };
}

/** Whether the text holds the fixed parts in order. Unlike a regular expression, this never backtracks. */
export function matchesWildcard({ first, middle, last }: Wildcard, text: string): boolean {
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
