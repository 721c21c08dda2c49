import { stem } from "porter2";

const GRAM_LENGTH = 4;
const MIN_SIMILARITY = 0.4;
const MAX_SIMILAR = 10;
/** A shorter word is one typo away from too many others. */
const MIN_TYPO_LENGTH = 4;
const TYPO_SIMILARITY = 0.7;

/** A stem, and the tools that have it. */
export interface Term {
  stem: string;
  /** Positions in the index, in ascending order. */
  tools: number[];
  /** The term's weighted frequency in each of those tools. */
  weights: number[];
}

/** The terms of an index, and which of them a word that someone typed may mean. */
export class Vocabulary {
  readonly #byStem = new Map<string, Term>();
  readonly #byWord = new Map<string, Term>();
  readonly #byGram = new Map<string, Term[]>();
  readonly #byDeletion = new Map<string, Term[]>();

  /** How many different words have been added. */
  get size(): number {
    return this.#byWord.size;
  }

  find(word: string): Term | undefined {
    return this.#byWord.get(word) ?? this.#byStem.get(stem(word));
  }

  add(word: string): Term {
    const known = this.#byWord.get(word);
    if (known) return known;
    const term = this.find(word) ?? this.#addStem(stem(word));
    this.#byWord.set(word, term);
    for (const deletion of deletionsOf(word)) addTo(this.#byDeletion, deletion, term);
    return term;
  }

  /** The terms that a word may mean, each with its similarity, from 0 to 1. */
  termsLike(word: string): Map<Term, number> {
    const terms = new Map(this.#similar(stem(word)));
    const own = this.find(word);
    if (own) return terms.set(own, 1);
    // Two words that are one letter or one swap apart are the same after deleting at most one letter of each.
    const near = deletionsOf(word).flatMap((deletion) => this.#byDeletion.get(deletion) ?? []);
    const commonest = [...new Set(near)].sort((a, b) => b.tools.length - a.tools.length);
    for (const term of commonest.slice(0, MAX_SIMILAR)) terms.set(term, TYPO_SIMILARITY);
    return terms;
  }

  #addStem(root: string): Term {
    const term: Term = { stem: root, tools: [], weights: [] };
    this.#byStem.set(root, term);
    for (const gram of gramsOf(root)) addTo(this.#byGram, gram, term);
    return term;
  }

  /** Shared runs of letters find what stemming misses: compounds, abbreviations and derived words. */
  #similar(root: string): Array<[Term, number]> {
    const grams = gramsOf(root);
    const shared = new Map<Term, number>();
    for (const gram of grams) {
      for (const term of this.#byGram.get(gram) ?? []) shared.set(term, (shared.get(term) ?? 0) + 1);
    }
    const similar: Array<[Term, number]> = [];
    for (const [term, count] of shared) {
      // It matters more that the term is in the word than that the word is in the term.
      const similarity = count / (gramCountOf(root) ** 0.3 * gramCountOf(term.stem) ** 0.7);
      if (similarity >= MIN_SIMILARITY) similar.push([term, similarity]);
    }
    return similar.sort(([, a], [, b]) => b - a).slice(0, MAX_SIMILAR);
  }
}

function gramCountOf(root: string): number {
  return root.length + "^$".length - GRAM_LENGTH + 1;
}

function gramsOf(root: string): Set<string> {
  const marked = `^${root}$`;
  return new Set(Array.from({ length: gramCountOf(root) }, (_, at) => marked.slice(at, at + GRAM_LENGTH)));
}

/** The word, and the word without each of its letters. A word with a digit must match exactly. */
function deletionsOf(word: string): string[] {
  if (word.length < MIN_TYPO_LENGTH || /\d/.test(word)) return [];
  return [word, ...Array.from(word, (_, at) => word.slice(0, at) + word.slice(at + 1))];
}

export function addTo<Item>(index: Map<string, Item[]>, key: string, item: Item): void {
  const items = index.get(key);
  if (items) items.push(item);
  else index.set(key, [item]);
}
