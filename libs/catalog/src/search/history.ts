import type { CatalogTool } from "../catalog.ts";
import { type Evidence, weightAt } from "./evidence.ts";
import { addTermScores, discountsOf, type Postings, type Reader, sumPostings } from "./learned-terms.ts";

export interface LearnedScores {
  scores: Float64Array;
  hasHistory(at: number): boolean;
}

// A search reads tens of thousands of postings, so tools and people are numbered, and postings are flat arrays.

interface Person {
  id: string;
  number: number;
  searches: number;
  /** By the tool's number. */
  searchesByTool: Map<number, number>;
}

/** One record of evidence. Its weights are in the postings. */
interface Source {
  person: Person;
  tool: number;
  hashes: number[];
}

/** A team's past searches, which score the tools that were called after searches with the same words. */
export class SearchHistory {
  readonly #sources = new Map<string, Source>();
  readonly #postings = new Map<number, Postings>();
  readonly #people = new Map<string, Person>();
  #personCount = 0;
  readonly #toolNumbers = new Map<string, number>();
  readonly #toolKeys: string[] = [];
  readonly #searchesByTool: number[] = [];
  readonly #positions = new WeakMap<
    readonly CatalogTool[],
    { byKey: Map<string, number>; byNumber: number[] }
  >();

  /** Adds, replaces or, with no evidence, removes a record. */
  set(id: string, evidence: Evidence | undefined): void {
    const source = this.#sources.get(id) ?? (evidence && this.#addSource(id, evidence));
    if (!source) return;
    const { person, tool } = source;
    this.#setTerms(source, evidence?.terms ?? []);
    const change = (evidence?.searches ?? 0) - (person.searchesByTool.get(tool) ?? 0);
    person.searches += change;
    this.#searchesByTool[tool] = (this.#searchesByTool[tool] ?? 0) + change;
    if (evidence) return void person.searchesByTool.set(tool, evidence.searches);
    this.#sources.delete(id);
    person.searchesByTool.delete(tool);
    if (person.searchesByTool.size === 0) this.#people.delete(person.id);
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
    const positions = this.#positionsIn(tools);
    const viewer = this.#people.get(person);
    const { busiest, share } = this.#cap(viewer);
    const lengths = new Float64Array(tools.length);
    const addLength = (tool: number, searches: number): void => {
      const at = positions[tool] ?? -1;
      if (at >= 0) lengths[at] = (lengths[at] ?? 0) + searches / unit;
    };
    for (let tool = 0; tool < positions.length; tool++) addLength(tool, this.#searchesByTool[tool] ?? 0);
    for (const [tool, searches] of busiest?.searchesByTool ?? []) addLength(tool, (share - 1) * searches);
    const reader: Reader = {
      positions,
      discounts: discountsOf(lengths),
      unit,
      viewer: viewer?.number ?? -1,
      busiest: busiest?.number ?? -1,
      share,
    };

    const scores = new Float64Array(tools.length);
    const amounts = new Float64Array(tools.length);
    for (const hash of hashes) {
      const postings = this.#postings.get(hash);
      if (postings) addTermScores(scores, amounts, sumPostings(postings, reader, amounts));
    }
    return { scores, hasHistory: (at) => (lengths[at] ?? 0) >= 1 / 2 };
  }

  #setTerms(source: Source, given: Evidence["terms"]): void {
    const { tool, person } = source;
    const terms = new Map(given);
    for (const hash of source.hashes) {
      const { tools = [], people = [], weights = [] } = this.#postings.get(hash) ?? {};
      let at = tools.indexOf(tool);
      while (at !== -1 && people[at] !== person.number) at = tools.indexOf(tool, at + 1);
      const weight = terms.get(hash);
      terms.delete(hash);
      if (weight !== undefined) weights[at] = weight;
      else if (tools.length === 1) this.#postings.delete(hash);
      else for (const list of [tools, people, weights]) list.splice(at, 1);
    }
    for (const [hash, weight] of terms) {
      const postings = this.#postings.get(hash);
      postings?.tools.push(tool);
      postings?.people.push(person.number);
      postings?.weights.push(weight);
      if (!postings) this.#postings.set(hash, { tools: [tool], people: [person.number], weights: [weight] });
    }
    source.hashes = given.map(([hash]) => hash);
  }

  /** For others, the busiest person's searches weigh no more in all than the next person's. */
  #cap(viewer: Person | undefined): { busiest?: Person; share: number } {
    let busiest: Person | undefined;
    let next = 0;
    for (const person of this.#people.values()) {
      next = Math.max(next, Math.min(person.searches, busiest?.searches ?? 0));
      if (person.searches > (busiest?.searches ?? 0)) busiest = person;
    }
    return !busiest || busiest === viewer ? { share: 1 } : { busiest, share: next / busiest.searches };
  }

  /** Each tool's position among these, by its number, or -1. */
  #positionsIn(tools: readonly CatalogTool[]): number[] {
    const known = this.#positions.get(tools) ?? {
      byKey: new Map(tools.map(({ server, definition }, at) => [keyOf(server.name, definition.name), at])),
      byNumber: [],
    };
    this.#positions.set(tools, known);
    const { byKey, byNumber } = known;
    for (const key of this.#toolKeys.slice(byNumber.length)) byNumber.push(byKey.get(key) ?? -1);
    return byNumber;
  }

  #addSource(sourceId: string, { person: id, server, tool: name }: Evidence): Source {
    const key = keyOf(server, name);
    const tool = this.#toolNumbers.get(key) ?? this.#toolKeys.push(key) - 1;
    this.#toolNumbers.set(key, tool);
    const person = this.#people.get(id) ?? {
      id,
      number: this.#personCount++,
      searches: 0,
      searchesByTool: new Map(),
    };
    this.#people.set(id, person);
    const source = { person, tool, hashes: [] };
    this.#sources.set(sourceId, source);
    return source;
  }
}

function keyOf(server: string, tool: string): string {
  return JSON.stringify([server, tool]);
}
