import { Counts } from "@toolyard/base";
import { type Evidence, SearchHistory } from "@toolyard/catalog";

/** The bounds count terms, and a record as this many more. */
const RECORD_SIZE = 10;
const [MAX_SIZE, MAX_SIZE_EACH] = [2_000_000, 250_000];

export interface StoredEvidence extends Evidence {
  /** The person's name when they last added to it, by which a service can be forgotten too. */
  name: string;
  updatedAt: number;
}

/** A copy in memory of the store's evidence, which knows when that is over its bounds. */
export class EvidenceCopy {
  readonly history = new SearchHistory();
  readonly #sizes = new Counts();
  /** Least recently changed first. */
  readonly #records = new Map<string, { person: string; size: number; updatedAt: number }>();

  set(id: string, evidence: StoredEvidence | undefined): void {
    const before = this.#records.get(id);
    if (before && evidence && evidence.updatedAt < before.updatedAt) return;
    if (before) this.#sizes.add(before.person, -before.size);
    this.#records.delete(id);
    this.history.set(id, evidence);
    if (!evidence) return;
    const { person, terms, updatedAt } = evidence;
    this.#records.set(id, { person, size: RECORD_SIZE + terms.length, updatedAt });
    this.#sizes.add(person, RECORD_SIZE + terms.length);
  }

  /** The record that must go, if the person or the team is over its bound. */
  oldestInExcess(person: string): string | undefined {
    const isOwnExcess = this.#sizes.get(person) > MAX_SIZE_EACH;
    if (!isOwnExcess && this.#sizes.total <= MAX_SIZE) return undefined;
    for (const [id, record] of this.#records) if (!isOwnExcess || record.person === person) return id;
    return undefined;
  }
}
