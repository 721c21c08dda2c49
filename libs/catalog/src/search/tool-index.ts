import type { CatalogTool } from "../catalog.ts";
import { documentOf } from "./document.ts";
import type { LearnedScores } from "./history.ts";
import { bestOf, fused, idfOf, withPlacesKept } from "./rankings.ts";
import { addTo, type Term, Vocabulary } from "./vocabulary.ts";
import { wordsOf } from "./words.ts";

/** BM25's k1 and b. */
const SATURATION = 1.4;
const LENGTH_PENALTY = 0.5;
const MAX_NEW_WORDS_PER_SERVER = 50_000;
const MAX_QUERY_WORDS = 64;
/** How many tools of each ranking take part when words and meaning are fused. */
const FUSED_DEPTH = 30;

export interface Query {
  /** With no words in it, every tool matches, in the catalog's order. */
  text: string;
  server?: string;
  limit: number;
  /** Restricts the search to the tools whose names in the catalog pass this test. */
  among?(name: string): boolean;
}

/** What is known beyond the tools' own words. Each array has a value for each of the index's `entries`. */
export interface Signals {
  learned?: LearnedScores;
  /** How near each tool is to the query in meaning: above zero, or zero where that is not known. */
  similarities?: Float64Array;
}

/** Ranks tools by BM25 over weighted fields, and favours those whose names the query spells out. */
export class ToolIndex {
  readonly #entries: CatalogTool[] = [];
  /** The terms of each tool's own name. */
  readonly #names: Term[][] = [];
  readonly #lengths: number[] = [];
  readonly #byName = new Map<string, number[]>();
  readonly #vocabulary = new Vocabulary();
  readonly #newWords = new Map<string, number>();
  #totalLength = 0;

  add(entry: CatalogTool): void {
    const at = this.#entries.length;
    const { server, definition } = entry;
    const document = documentOf(entry);
    const vocabulary = this.#vocabulary;
    const newWords = this.#newWords.get(server.name) ?? 0;
    const sizeBefore = vocabulary.size;
    let length = 0;
    for (const [word, weight] of document.weights) {
      length += weight;
      const term = newWords < MAX_NEW_WORDS_PER_SERVER ? vocabulary.add(word) : vocabulary.find(word);
      if (!term) continue;
      const earlier = term.tools.at(-1) === at ? term.weights.pop() : undefined;
      if (earlier === undefined) term.tools.push(at);
      term.weights.push(weight + (earlier ?? 0));
    }
    this.#newWords.set(server.name, newWords + vocabulary.size - sizeBefore);
    this.#entries.push(entry);
    this.#names.push([...new Set(document.name.flatMap((word) => vocabulary.find(word) ?? []))]);
    this.#lengths.push(length);
    this.#totalLength += length;
    for (const name of [entry.name, definition.name, `${server.name}/${definition.name}`]) {
      addTo(this.#byName, name.toLowerCase(), at);
    }
  }

  /** The tools, each at the position that it has in an array of scores. */
  get entries(): readonly CatalogTool[] {
    return this.#entries;
  }

  search({ text, server, limit, among }: Query, { learned, similarities }: Signals = {}): CatalogTool[] {
    const typed = text.trim();
    const entries = this.#entries;
    const scores = typed === "" ? new Float64Array(entries.length).fill(1) : this.#score(wordsOf(typed));
    const isWanted = (at: number): boolean => {
      const entry = entries[at];
      return (
        entry !== undefined &&
        (server === undefined || entry.server.name === server) &&
        among?.(entry.name) !== false
      );
    };
    const depth = similarities ? Math.max(limit, FUSED_DEPTH) : limit;
    let ranked = bestOf(scores, depth, isWanted);
    if (learned) {
      const summed = scores.map((score, at) => score + (learned.scores[at] ?? 0));
      ranked = withPlacesKept(ranked, bestOf(summed, depth, isWanted), learned.hasHistory);
    }
    if (similarities)
      ranked = fused(ranked, bestOf(similarities, depth, isWanted), (at) => similarities[at] !== 0);

    // A name in the catalog means one tool, and beats a server's own name for one, which several may share.
    const named = [...new Set(this.#byName.get(typed.toLowerCase()))].filter(isWanted);
    const strength = (at: number): number =>
      entries[at]?.name === typed ? Number.MAX_VALUE : (scores[at] ?? 0);
    named.sort((one, other) => strength(other) - strength(one));
    return [...new Set([...named, ...ranked])].slice(0, limit).flatMap((at) => entries[at] ?? []);
  }

  #score(all: string[]): Float64Array {
    const words = all.slice(0, MAX_QUERY_WORDS);
    const counts = new Map<string, number>();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    // "power point" may be written as one word.
    for (const joined of words.slice(1).map((word, before) => words[before] + word)) {
      if (!counts.has(joined) && this.#vocabulary.find(joined)) counts.set(joined, 1);
    }

    const scores = new Float64Array(this.#entries.length);
    const wordScores = new Float64Array(this.#entries.length);
    const queryTerms = new Set<Term>();
    for (const [word, count] of counts) {
      const own = this.#vocabulary.find(word);
      if (own) queryTerms.add(own);
      const similar = this.#vocabulary.termsLike(word);
      // A word counts once for a tool, by its best term there. No term counts as rarer than the word itself.
      for (const [term, similarity] of similar) {
        const idf = Math.min(this.#idfOf(term), this.#idfOf(own ?? term));
        this.#addTermScores(scores, wordScores, term, count * similarity * idf);
      }
      wordScores.fill(0);
    }
    return scores.map((score, at) => score && score * (1 + this.#nameCoverage(at, queryTerms) ** 2));
  }

  /** Adds a term's score to each tool's, as far as it exceeds the tool's best so far for the same word. */
  #addTermScores(scores: Float64Array, wordScores: Float64Array, term: Term, importance: number): void {
    const { tools, weights } = term;
    const penalty = (LENGTH_PENALTY * this.#entries.length) / this.#totalLength;
    tools.forEach((at, posting) => {
      const amount = (weights[posting] ?? 0) / (1 - LENGTH_PENALTY + penalty * (this.#lengths[at] ?? 0));
      const gain = (importance * amount) / (amount + SATURATION) - (wordScores[at] ?? 0);
      if (gain <= 0) return;
      wordScores[at] = (wordScores[at] ?? 0) + gain;
      scores[at] = (scores[at] ?? 0) + gain;
    });
  }

  /** How much of a tool's name the query has, with rare words counting for more. */
  #nameCoverage(at: number, queryTerms: Set<Term>): number {
    const name = this.#names[at] ?? [];
    const sum = (terms: Term[]): number => terms.reduce((total, term) => total + this.#idfOf(term), 0);
    if (!name.some((term) => queryTerms.has(term))) return 0;
    return sum(name.filter((term) => queryTerms.has(term))) / sum(name);
  }

  #idfOf({ tools }: Term): number {
    return idfOf(tools.length, this.#entries.length);
  }
}
