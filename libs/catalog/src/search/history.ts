import { Counts } from "@toolyard/base";
import type { CatalogTool } from "../catalog.ts";
import { type Evidence, weightAt } from "./evidence.ts";
import { idfOf } from "./rankings.ts";

/** BM25's k1 and b, and what a past search's word is worth against a word of the tool's own. */
const SATURATION = 1.4;
const LENGTH_PENALTY = 0.7;
const IMPORTANCE = 1.3;
/** Evidence that has faded below this many searches counts as none. */
const FAINT = 0.05;

export interface LearnedScores {
  scores: Float64Array;
  hasHistory(at: number): boolean;
}

interface KnownTool {
  key: string;
  /** Is never given to another tool, so an index's positions can be kept by it. */
  number: number;
  searches: Counts;
  records: number;
}

/** One record of evidence. Its weights are in the postings. */
interface Source {
  person: string;
  tool: KnownTool;
  searches: number;
  hashes: number[];
}

interface Postings {
  sources: Source[];
  weights: number[];
}

/** A team's past searches, which score the tools that were called after searches with the same words. */
export class SearchHistory {
  readonly #sources = new Map<string, Source>();
  readonly #postings = new Map<number, Postings>();
  readonly #tools = new Map<string, KnownTool>();
  readonly #searchesByPerson = new Counts();
  readonly #people = new Counts();
  readonly #positions = new WeakMap<
    readonly CatalogTool[],
    { byKey: Map<string, number>; byNumber: number[] }
  >();
  #toolCount = 0;

  /** Adds, replaces or, with no evidence, removes a record. */
  set(id: string, evidence: Evidence | undefined): void {
    const source = this.#sources.get(id) ?? (evidence && this.#addSource(id, evidence));
    if (!source) return;
    const terms = new Map(evidence?.terms);
    for (const hash of source.hashes) {
      const { sources = [], weights = [] } = this.#postings.get(hash) ?? {};
      const at = sources.lastIndexOf(source);
      const weight = terms.get(hash);
      terms.delete(hash);
      if (weight !== undefined) weights[at] = weight;
      else if (sources.length === 1) this.#postings.delete(hash);
      else for (const list of [sources, weights]) list.splice(at, 1);
    }
    for (const [hash, weight] of terms) {
      const postings = this.#postings.get(hash);
      postings?.sources.push(source);
      postings?.weights.push(weight);
      if (!postings) this.#postings.set(hash, { sources: [source], weights: [weight] });
    }
    const change = (evidence?.searches ?? 0) - source.searches;
    for (const counts of [source.tool.searches, this.#searchesByPerson]) counts.add(source.person, change);
    Object.assign(source, {
      searches: evidence?.searches ?? 0,
      hashes: evidence?.terms.map(([hash]) => hash) ?? [],
    });
    if (!evidence) this.#removeSource(id, source);
  }

  /** Only the evidence about `tools` is read, so the scores say nothing of any other tool. */
  scoresFor(
    tools: readonly CatalogTool[],
    person: string,
    hashes: number[],
    now: number,
  ): LearnedScores | undefined {
    if (this.#sources.size === 0) return undefined;
    const unit = weightAt(now);
    const positionOf = this.#positionsIn(tools);
    const { busiest, share } = this.#cap(person);
    const lengths = new Float64Array(tools.length);
    let [totalLength, knownCount] = [0, 0];
    for (const tool of this.#tools.values()) {
      const at = positionOf(tool);
      const length = at < 0 ? 0 : (tool.searches.total - (1 - share) * tool.searches.get(busiest)) / unit;
      if (length < FAINT) continue;
      lengths[at] = length;
      totalLength += length;
      knownCount++;
    }
    const penalty = (LENGTH_PENALTY * knownCount) / totalLength;

    const scores = new Float64Array(tools.length);
    const amounts = new Float64Array(tools.length);
    for (const hash of hashes) {
      const { sources = [], weights = [] } = this.#postings.get(hash) ?? {};
      const counts = (index: number, { tool }: Source): boolean =>
        (weights[index] ?? 0) >= FAINT * unit && (lengths[positionOf(tool)] ?? 0) > 0;
      // A word that one colleague alone has used must not change anyone else's results, or they could test for it.
      const colleague = sources.find(
        (source, index) => source.person !== person && counts(index, source),
      )?.person;
      const isShared = sources.some(
        (source, index) => source.person !== person && source.person !== colleague && counts(index, source),
      );
      const found: number[] = [];
      sources.forEach((source, index) => {
        if (!counts(index, source) || !(isShared || source.person === person)) return;
        const at = positionOf(source.tool);
        const weight = ((weights[index] ?? 0) / unit) * (source.person === busiest ? share : 1);
        if (amounts[at] === 0) found.push(at);
        amounts[at] = (amounts[at] ?? 0) + weight / (1 - LENGTH_PENALTY + penalty * (lengths[at] ?? 0));
      });
      addTermScores(scores, amounts, found);
    }
    return { scores, hasHistory: (at) => (lengths[at] ?? 0) >= 1 / 2 };
  }

  /** For others, the busiest person's searches weigh no more in all than the next person's. */
  #cap(viewer: string): { busiest: string; share: number } {
    let [busiest, most, next] = ["", 0, 0];
    for (const person of this.#people.keys()) {
      const searches = this.#searchesByPerson.get(person);
      if (searches > most) [busiest, most, next] = [person, searches, most];
      else next = Math.max(next, searches);
    }
    return { busiest, share: busiest === viewer ? 1 : next / most };
  }

  /** Gives -1 for a tool that is not among them. */
  #positionsIn(tools: readonly CatalogTool[]): (tool: KnownTool) => number {
    const known = this.#positions.get(tools) ?? {
      byKey: new Map(tools.map(({ server, definition }, at) => [keyOf(server.name, definition.name), at])),
      byNumber: [],
    };
    this.#positions.set(tools, known);
    return ({ number, key }) => (known.byNumber[number] ??= known.byKey.get(key) ?? -1);
  }

  #addSource(id: string, { person, server, tool: name }: Evidence): Source {
    const key = keyOf(server, name);
    const tool = this.#tools.get(key) ?? {
      key,
      number: this.#toolCount++,
      searches: new Counts(),
      records: 0,
    };
    this.#tools.set(key, tool);
    tool.records++;
    this.#people.add(person, 1);
    const source = { person, tool, searches: 0, hashes: [] };
    this.#sources.set(id, source);
    return source;
  }

  #removeSource(id: string, { person, tool }: Source): void {
    this.#sources.delete(id);
    this.#people.add(person, -1);
    if (--tool.records === 0) this.#tools.delete(tool.key);
  }
}

/** Scores one term for the tools that have it, and clears their amounts. */
function addTermScores(scores: Float64Array, amounts: Float64Array, found: number[]): void {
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

function keyOf(server: string, tool: string): string {
  return JSON.stringify([server, tool]);
}
