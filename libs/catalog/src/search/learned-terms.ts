// Scores one term of a query by the past searches that had it.

import { idfOf } from "./rankings.ts";

/** BM25's k1 and b, and what a past search's word is worth against a word of the tool's own. */
const SATURATION = 1.4;
const LENGTH_PENALTY = 0.7;
const IMPORTANCE = 1.3;
/** Evidence that has faded below this many searches counts as none. */
const FAINT = 0.05;

/** The records that have one term, with their tools and people by number. */
export interface Postings {
  tools: number[];
  people: number[];
  weights: number[];
}

/** How one person's search reads the postings. */
export interface Reader {
  /** Each tool's position in their catalog, by its number, or -1. */
  positions: number[];
  /** By position. It is zero for a tool whose evidence does not count. */
  discounts: Float64Array;
  /** The weight of a search that is made now. */
  unit: number;
  viewer: number;
  /** The person whose weights are multiplied by `share`. */
  busiest: number;
  share: number;
}

/** BM25's correction for length, given the number of past searches for each tool. */
export function discountsOf(lengths: Float64Array): Float64Array {
  let [total, count] = [0, 0];
  for (const length of lengths) {
    if (length < FAINT) continue;
    total += length;
    count++;
  }
  const penalty = (LENGTH_PENALTY * count) / total;
  return lengths.map((length) => (length < FAINT ? 0 : 1 / (1 - LENGTH_PENALTY + penalty * length)));
}

/** Adds the term's weights to `amounts`, and gives the positions that now have one. */
export function sumPostings(postings: Postings, reader: Reader, amounts: Float64Array): number[] {
  const { tools, people, weights } = postings;
  const { positions, viewer, busiest, share } = reader;
  const isCommon = isUsedByTwoOthers(postings, reader);
  const found: number[] = [];
  for (let index = 0; index < tools.length; index++) {
    const person = people[index];
    if (!isCommon && person !== viewer) continue;
    const at = positions[tools[index] ?? 0] ?? -1;
    const amount = amountOf(weights[index] ?? 0, at, reader) * (person === busiest ? share : 1);
    if (amount === 0) continue;
    if (amounts[at] === 0) found.push(at);
    amounts[at] = (amounts[at] ?? 0) + amount;
  }
  return found;
}

/** A word that one colleague alone has used must not change anyone else's results, or they could test for it. */
function isUsedByTwoOthers({ tools, people, weights }: Postings, reader: Reader): boolean {
  let colleague: number | undefined;
  return people.some((person, index) => {
    if (person === reader.viewer) return false;
    if (amountOf(weights[index] ?? 0, reader.positions[tools[index] ?? 0] ?? -1, reader) === 0) return false;
    colleague ??= person;
    return person !== colleague;
  });
}

function amountOf(weight: number, at: number, { discounts, unit }: Reader): number {
  return at < 0 || weight < FAINT * unit ? 0 : (weight / unit) * (discounts[at] ?? 0);
}

/** Scores one term for the tools that have it, and clears their amounts. */
export function addTermScores(scores: Float64Array, amounts: Float64Array, found: number[]): void {
  const total = found.reduce((sum, at) => sum + (amounts[at] ?? 0), 0);
  const entropy = found.reduce((sum, at) => {
    const share = (amounts[at] ?? 0) / total;
    return share > 0 ? sum - share * Math.log(share) : sum;
  }, 0);
  // Stray calls give a term to many tools, so its rarity goes by how evenly it is spread, and not by their number.
  const idf = idfOf(Math.exp(entropy), scores.length);
  for (const at of found) {
    const amount = amounts[at] ?? 0;
    scores[at] = (scores[at] ?? 0) + (IMPORTANCE * idf * amount) / (amount + SATURATION);
    amounts[at] = 0;
  }
}
