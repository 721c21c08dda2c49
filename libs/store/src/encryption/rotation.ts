import type { Store, StoreEntry } from "../store.ts";
import { KEY_CHECK } from "./key-check.ts";
import { type Sealer, sealingContextOf } from "./sealer.ts";

/**
 * Reseals with the current key every entry and record that the previous key sealed, and keeps
 * each one's expiry. An interrupted rotation is finished by running it again.
 *
 * Resolves with a sealer that opens with either key, for what is sealed elsewhere, such as a cookie.
 */
export async function rotateKey(store: Store, previous: Sealer, current: Sealer): Promise<Sealer> {
  async function reseal({ key, value }: StoreEntry): Promise<void> {
    const text = previous.open(value, key);
    // If the value has changed meanwhile, its writer used the current key.
    if (text !== undefined) await store.compareAndSet(key, value, current.seal(text, key), "keep");
  }

  for await (const batch of store.scan()) {
    await Promise.all(batch.filter(({ key }) => key !== KEY_CHECK).map(reseal));
  }
  for await (const batch of store.scanRecords()) {
    await Promise.all(
      batch.map(({ collection, id, value }) => {
        const context = sealingContextOf(collection, id);
        const text = previous.open(value, context);
        return (
          text !== undefined &&
          store.swapRecord(collection, id, value, { value: current.seal(text, context) })
        );
      }),
    );
  }
  // The key check comes last, so that a gateway with only the new key cannot start on a half-rotated store.
  const keyCheck = await store.get(KEY_CHECK);
  if (keyCheck !== undefined) await reseal({ key: KEY_CHECK, value: keyCheck });

  return {
    seal: current.seal,
    open: (sealed, context) => current.open(sealed, context) ?? previous.open(sealed, context),
  };
}
