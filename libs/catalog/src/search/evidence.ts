import { stem } from "porter2";
import { wordsOf } from "./words.ts";

const HALF_LIFE_MS = 60 * 86_400_000;
const EPOCH = Date.UTC(2026, 0, 1);
const MAX_QUERY_TERMS = 32;
const MAX_TERMS = 400;

/** What one person's searches say of one tool. */
export interface Evidence {
  person: string;
  server: string;
  tool: string;
  /** The summed weight of the searches. */
  searches: number;
  /** Each term's hash, and the summed weight of the searches that had it. */
  terms: Array<[hash: number, weight: number]>;
}

/** The weight of a search at this time. Later searches weigh more, so old evidence fades without being rewritten. */
export function weightAt(time: number): number {
  return 2 ** ((time - EPOCH) / HALF_LIFE_MS);
}

/** The stems that a query is remembered by. */
export function termsOf(query: string): string[] {
  return [...new Set(wordsOf(query).map(stem))].slice(0, MAX_QUERY_TERMS);
}

/** Adds a search to the evidence. Past the limit, the weakest terms go. */
export function withSearch<Known extends Evidence>(evidence: Known, hashes: number[], weight: number): Known {
  const terms = new Map(evidence.terms);
  // Four digits are plenty, and keep the record short.
  for (const hash of hashes) terms.set(hash, Number(((terms.get(hash) ?? 0) + weight).toPrecision(4)));
  const kept =
    terms.size > MAX_TERMS
      ? [...terms].sort(([, one], [, other]) => one - other).slice(-MAX_TERMS)
      : [...terms];
  return { ...evidence, searches: evidence.searches + weight, terms: kept };
}
