import { Failure } from "@toolyard/base";
import { type Store, update } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";

export type CachedList<Item> = ReturnType<typeof createCachedList<Item>>;

/**
 * A short list under one key in the store. Every request reads it, and it seldom changes.
 * `key` also names the items in the error at the limit, so it is a plural noun.
 */
export function createCachedList<Item>(store: Store, cache: AccessCache, key: string, limit: number) {
  function read(): Promise<Item[]> {
    return cache.get(key, async () => JSON.parse((await store.get(key)) ?? "[]"));
  }

  /** The change is atomic, and in force on every replica once this resolves. */
  async function change(change: (items: Item[]) => Item[]): Promise<void> {
    await update(store, key, (stored = "[]") => {
      const items = change(JSON.parse(stored));
      if (items.length <= limit) return JSON.stringify(items);
      throw new Failure("conflict", `The limit of ${limit} ${key} is reached. Remove one first.`);
    });
    await cache.invalidate();
  }

  return { read, change };
}
