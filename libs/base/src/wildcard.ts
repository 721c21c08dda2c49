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

/** A text is tried against this many wildcards directly. With more, an index picks the few that could match. */
const MAX_UNINDEXED = 8;
const KEY_LENGTH = 4;

/** Patterns in which `*` stands for any text. A test costs about the same however many there are. */
export class PatternSet {
  readonly #exact: Set<string>;
  /** Each wildcard is filed under a few characters that every text which matches it must hold. */
  readonly #byKey = new Map<string, Wildcard[]>();
  readonly #keyLengths = new Set<number>();

  constructor(patterns: string[]) {
    this.#exact = new Set(patterns);
    const wildcards = [...this.#exact].filter((pattern) => pattern.includes("*"));
    for (const pattern of wildcards) {
      const keys = wildcards.length > MAX_UNINDEXED ? keysOf(pattern) : [""];
      const sizeOf = (key: string): number => this.#byKey.get(key)?.length ?? 0;
      const key = keys.reduce((best, other) => (sizeOf(other) <= sizeOf(best) ? other : best));
      const wildcard = parseWildcard(pattern, "*");
      if (!this.#byKey.get(key)?.push(wildcard)) this.#byKey.set(key, [wildcard]);
      this.#keyLengths.add(key.length);
    }
  }

  get matchesEverything(): boolean {
    return this.#exact.has("*");
  }

  matches(text: string): boolean {
    if (this.matchesEverything || this.#exact.has(text)) return true;
    for (const length of this.#keyLengths) {
      const lastStart = length === 0 ? 0 : text.length - length;
      for (let start = 0; start <= lastStart; start++) {
        const candidates = this.#byKey.get(text.slice(start, start + length));
        if (candidates?.some((wildcard) => matchesWildcard(wildcard, text))) return true;
      }
    }
    return false;
  }
}

/** The stretches of the pattern's fixed text that fit in a key, shortest first. */
function keysOf(pattern: string): string[] {
  const keys = pattern
    .split("*")
    .flatMap((part) =>
      Array.from({ length: Math.max(1, part.length - KEY_LENGTH + 1) }, (_, start) =>
        part.slice(start, start + KEY_LENGTH),
      ),
    );
  return keys.sort((a, b) => a.length - b.length);
}

/** Whether the text matches one of a few patterns, in which `*` stands for any text. */
export function matchesAny(patterns: string[], text: string): boolean {
  return patterns.some((pattern) =>
    pattern.includes("*") ? matchesWildcard(parseWildcard(pattern, "*"), text) : pattern === text,
  );
}
