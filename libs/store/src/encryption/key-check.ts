import type { Store, StoreEntry } from "../store.ts";
import { StoreError } from "../store-error.ts";
import type { Sealer } from "./sealer.ts";

/** The key of the entry that binds a store to one secret key. */
export const KEY_CHECK = "key-check";

/** Whether the sealer opens the proof that `proveKey` stored under `key`. Undefined if there is no proof. */
export async function checkKey(store: Store, sealer: Sealer, key: string): Promise<boolean | undefined> {
  const proof = await store.get(key);
  return proof === undefined ? undefined : sealer.open(proof, key) !== undefined;
}

/** Stores a sealed value, against which other processes check that they have the same key. */
export function proveKey(store: Store, sealer: Sealer, key: string): Promise<void> {
  return store.set(key, sealer.seal("", key));
}

/** The entry that binds a store to the sealer's key. */
export function keyCheckOf(sealer: Sealer): StoreEntry {
  return { key: KEY_CHECK, value: sealer.seal("", KEY_CHECK) };
}

/** Binds a store to the first secret key that it is opened with. */
export async function requireSameKey(store: Store, sealer: Sealer): Promise<void> {
  await store.compareAndSet(KEY_CHECK, undefined, keyCheckOf(sealer).value);
  if (await checkKey(store, sealer, KEY_CHECK)) return;
  throw new StoreError(
    "TOOLYARD_SECRET_KEY is not the key that this Redis was written with. Give every gateway the same key, or choose another --redis-prefix for a separate Toolyard.",
  );
}
