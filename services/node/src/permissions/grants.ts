import { Failure, upToEntries } from "@toolyard/base";
import type { Directory } from "@toolyard/guardian";
import { LRUCache } from "lru-cache";

const MAX_CALLERS = 10_000;
const MAX_GRANTS = 100;

/** The directories that each caller has been granted since the process started. */
export class Grants {
  readonly #byCaller = new LRUCache<string, Directory[]>(upToEntries(MAX_CALLERS));

  of(caller: string): Directory[] {
    return this.#byCaller.get(caller) ?? [];
  }

  add(caller: string, grant: Directory): void {
    const others = this.of(caller).filter(({ path }) => path !== grant.path);
    if (others.length >= MAX_GRANTS) {
      throw new Failure("overloaded", `A caller holds at most ${MAX_GRANTS} grants. Revoke one first.`);
    }
    this.#byCaller.set(caller, [...others, grant]);
  }

  /** Returns whether the caller had such a grant. */
  revoke(caller: string, path: string): boolean {
    const current = this.of(caller);
    const others = current.filter((grant) => grant.path !== path);
    // An empty list is not stored, so that it cannot evict a caller who has grants.
    if (others.length === 0) this.#byCaller.delete(caller);
    else this.#byCaller.set(caller, others);
    return others.length < current.length;
  }
}
