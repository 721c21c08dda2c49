import type { Store } from "@toolyard/store";
import { WORK_PREFIX } from "./channels.ts";

/** A worker that returns within this long of a removal still deletes that person's folders. */
const REMEMBERED_MS = 365 * 24 * 60 * 60_000;

/** Workers cannot read the users, so a gateway leaves them this record. A person's id is never reused. */
export function recordRemoval(store: Store, person: string): Promise<void> {
  return store.set(keyOf(person), "1", REMEMBERED_MS);
}

export async function wasRemoved(store: Store, person: string): Promise<boolean> {
  return (await store.get(keyOf(person))) !== undefined;
}

function keyOf(person: string): string {
  return `${WORK_PREFIX}removed:${person}`;
}
