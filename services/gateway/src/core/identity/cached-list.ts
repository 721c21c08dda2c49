import { Failure } from "@toolyard/base";
import { type Store, update } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";

/** A short list under one key in the store. Every request reads it, and it seldom changes. */
export class CachedList<Item> {
  readonly #store: Store;
  readonly #cache: AccessCache;
  readonly #key: string;
  readonly #limit: number;

  /** `key` also names the items in the error at the limit, so it is a plural noun. */
  constructor(store: Store, cache: AccessCache, key: string, limit: number) {
    this.#store = store;
    this.#cache = cache;
    this.#key = key;
    this.#limit = limit;
  }

  read(): Promise<Item[]> {
    return this.#cache.get(this.#key, async () => JSON.parse((await this.#store.get(this.#key)) ?? "[]"));
  }

  /** The change is atomic, and in force on every replica once this resolves. */
  async change(change: (items: Item[]) => Item[]): Promise<void> {
    await update(this.#store, this.#key, (stored = "[]") => {
      const items = change(JSON.parse(stored));
      if (items.length <= this.#limit) return JSON.stringify(items);
      throw new Failure("conflict", `The limit of ${this.#limit} ${this.#key} is reached. Remove one first.`);
    });
    await this.#cache.invalidate();
  }
}
