import type { Store, StoreEntry } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { update } from "../update.ts";
import type { Sealer } from "./sealer.ts";

/** This entry holds a proof of each secret key that may have sealed something in the store, with spaces between. */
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

/** Rejects unless `accepted` opens everything that may be in the store. */
export async function requireStoredKeys(store: Store, accepted: Sealer): Promise<void> {
  throwIfUnreadable(proofsIn(await store.get(KEY_CHECK)), accepted);
}

/** Records that `writer` seals values in the store. Its proof is new each time, which `forgetKey` notices. */
export async function recordKey(store: Store, writer: Sealer, accepted: Sealer): Promise<void> {
  await update(store, KEY_CHECK, (stored) => {
    const proofs = proofsIn(stored);
    throwIfUnreadable(proofs, accepted);
    return [...proofs.filter((proof) => !opens(writer, proof)), keyCheckOf(writer).value].join(" ");
  });
}

/** The stored proof of this sealer's key, if the store may hold something that it sealed. */
export async function findProof(store: Store, sealer: Sealer): Promise<string | undefined> {
  return proofsIn(await store.get(KEY_CHECK)).find((proof) => opens(sealer, proof));
}

/** Removes a proof. If its key has been recorded again since, the newer proof stays. */
export async function forgetKey(store: Store, proof: string): Promise<void> {
  const without = (stored?: string): string[] => proofsIn(stored).filter((other) => other !== proof);
  await update(store, KEY_CHECK, (stored) => without(stored).join(" ") || stored);
}

function throwIfUnreadable(proofs: string[], accepted: Sealer): void {
  const readable = proofs.filter((proof) => opens(accepted, proof));
  if (readable.length === proofs.length) return;
  throw new StoreError(
    readable.length === 0
      ? "TOOLYARD_SECRET_KEY is not the key that this Redis was written with. Give every gateway the same key, or choose another --redis-prefix for a separate Toolyard."
      : "A rotation of the secret key has not finished, so this Redis holds values under a key that this gateway lacks. Give the new key as TOOLYARD_SECRET_KEY and the old one as TOOLYARD_SECRET_KEY_PREVIOUS, until a gateway logs that the rotation is complete.",
  );
}

function proofsIn(stored: string | undefined): string[] {
  return stored?.split(" ") ?? [];
}

function opens(sealer: Sealer, proof: string): boolean {
  return sealer.open(proof, KEY_CHECK) !== undefined;
}
