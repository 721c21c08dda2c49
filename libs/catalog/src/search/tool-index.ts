import type { Tool } from "../listing.ts";
import type { CatalogEntry } from "../name-index.ts";
import { documentOf } from "./document.ts";
import { type Term, Vocabulary } from "./vocabulary.ts";
import { wordsOf } from "./words.ts";

/** BM25's k1 and b. */
const SATURATION = 1.4;
const LENGTH_PENALTY = 0.5;
const MAX_NEW_WORDS_A_SERVER = 50_000;
const MAX_QUERY_WORDS = 64;

export interface Query {
  /** With no words in it, every tool matches, in the catalog's order. */
  text: string;
  server?: string;
  limit: number;
  /** Keeps to the tools whose names in the catalog pass. */
  among?(name: string): boolean;
}

interface Indexed<Found> {
  entry: Found;
  name: Term[];
}

/** Ranks tools by BM25 over weighted fields, and favours those whose names the query spells out. */
export class ToolIndex<Found extends CatalogEntry<Tool>> {
  readonly #tools: Indexed<Found>[] = [];
  readonly #lengths: number[] = [];
  readonly #byName = new Map<string, number[]>();
  readonly #vocabulary = new Vocabulary();
  readonly #newWords = new Map<string, number>();
  #totalLength = 0;

  add(entry: Found): void {
    const at = this.#tools.length;
    const { server, definition } = entry;
    const document = documentOf(entry);
    const vocabulary = this.#vocabulary;
    const newWords = this.#newWords.get(server.name) ?? 0;
    const sizeBefore = vocabulary.size;
    let length = 0;
    for (const [word, weight] of document.weights) {
      length += weight;
      const term = newWords < MAX_NEW_WORDS_A_SERVER ? vocabulary.add(word) : vocabulary.find(word);
      if (!term) continue;
      const earlier = term.tools.at(-1) === at ? term.weights.pop() : undefined;
      if (earlier === undefined) term.tools.push(at);
      term.weights.push(weight + (earlier ?? 0));
    }
    this.#newWords.set(server.name, newWords + vocabulary.size - sizeBefore);
    this.#tools.push({
      entry,
      name: [...new Set(document.name.flatMap((word) => vocabulary.find(word) ?? []))],
    });
    this.#lengths.push(length);
    this.#totalLength += length;
    for (const name of [entry.name, definition.name, `${server.name}/${definition.name}`]) {
      const bearers = this.#byName.get(name.toLowerCase());
      if (bearers) bearers.push(at);
      else this.#byName.set(name.toLowerCase(), [at]);
    }
  }

  search({ text, server, limit, among }: Query): Found[] {
    const typed = text.trim();
    const scores = typed === "" ? new Float64Array(this.#tools.length).fill(1) : this.#score(wordsOf(typed));
    const top = scores.reduce((most, score) => Math.max(most, score), 1);
    // A name in the catalog means one tool, and beats a server's own name for one, which several may share.
    for (const at of new Set(this.#byName.get(typed.toLowerCase()))) {
      scores[at] = (scores[at] ?? 0) + top * (this.#tools[at]?.entry.name === typed ? 4 : 2);
    }

    const best: Array<{ entry: Found; score: number }> = [];
    this.#tools.forEach(({ entry }, at) => {
      const score = scores[at] ?? 0;
      if (score <= (best[limit - 1]?.score ?? 0)) return;
      if (server !== undefined && entry.server.name !== server) return;
      if (among && !among(entry.name)) return;
      best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { entry, score });
      best.splice(limit);
    });
    return best.map(({ entry }) => entry);
  }

  #score(all: string[]): Float64Array {
    const words = all.slice(0, MAX_QUERY_WORDS);
    const times = new Map<string, number>();
    for (const word of words) times.set(word, (times.get(word) ?? 0) + 1);
    // "power point" may be written as one word.
    for (const joined of words.slice(1).map((word, before) => words[before] + word)) {
      if (!times.has(joined) && this.#vocabulary.find(joined)) times.set(joined, 1);
    }

    const scores = new Float64Array(this.#tools.length);
    const ofWord = new Float64Array(this.#tools.length);
    const said = new Set<Term>();
    for (const [word, count] of times) {
      const own = this.#vocabulary.find(word);
      if (own) said.add(own);
      const meanings = this.#vocabulary.meaningsOf(word);
      // A word counts once for a tool, by its best meaning there, and no meaning is rarer than the word itself.
      for (const [term, likeness] of meanings) {
        const rarity = Math.min(this.#rarityOf(term), this.#rarityOf(own ?? term));
        this.#raise(scores, ofWord, term, count * likeness * rarity);
      }
      ofWord.fill(0);
    }
    return scores.map((score, at) => score && score * (1 + this.#shareOfName(at, said) ** 2));
  }

  /** Adds to `scores` whatever the term gives a tool beyond what `ofWord` says that it has had. */
  #raise(scores: Float64Array, ofWord: Float64Array, { tools, weights }: Term, importance: number): void {
    const penalty = (LENGTH_PENALTY * this.#tools.length) / this.#totalLength;
    tools.forEach((at, posting) => {
      const amount = (weights[posting] ?? 0) / (1 - LENGTH_PENALTY + penalty * (this.#lengths[at] ?? 0));
      const gain = (importance * amount) / (amount + SATURATION) - (ofWord[at] ?? 0);
      if (gain <= 0) return;
      ofWord[at] = (ofWord[at] ?? 0) + gain;
      scores[at] = (scores[at] ?? 0) + gain;
    });
  }

  /** How much of a tool's name the query has, with rare words counting for more. */
  #shareOfName(at: number, said: Set<Term>): number {
    const name = this.#tools[at]?.name ?? [];
    const sum = (terms: Term[]): number => terms.reduce((total, term) => total + this.#rarityOf(term), 0);
    return name.some((term) => said.has(term)) ? sum(name.filter((term) => said.has(term))) / sum(name) : 0;
  }

  #rarityOf({ tools }: Term): number {
    return Math.log(1 + (this.#tools.length - tools.length + 0.5) / (tools.length + 0.5));
  }
}
