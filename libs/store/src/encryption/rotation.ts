import { setImmediate } from "node:timers/promises";
import type { Store } from "../store.ts";
import { KEY_CHECK } from "./key-check.ts";
import { isSealed, type Sealer, sealingContextOf } from "./sealer.ts";

interface RotationOptions {
  /** Limits the rotation to the entries with this prefix, and leaves out the collections. */
  prefix?: string;
  signal?: AbortSignal;
}

/**
 * Reseals with the current key every entry and record that the previous key sealed, and keeps each one's
 * expiry. A value that changes meanwhile is left to its writer, so the rotation is complete only if no
 * process sealed with the previous key while it ran. An interrupted rotation is finished by running it again.
 */
export async function rotateKey(
  store: Store,
  previous: Sealer,
  current: Sealer,
  { prefix, signal }: RotationOptions = {},
): Promise<void> {
  let turn = Promise.resolve();

  /** Values can be large, so each takes its own turn of the event loop. Their writes still overlap. */
  async function reseal(
    value: string,
    context: string,
    swap: (next: string) => Promise<boolean>,
  ): Promise<void> {
    if (!isSealed(value)) return;
    turn = turn.then(() => setImmediate());
    await turn;
    signal?.throwIfAborted();
    const text = previous.open(value, context);
    if (text !== undefined) await swap(current.seal(text, context));
  }

  async function resealAll<Item>(
    batches: AsyncIterable<Item[]>,
    each: (item: Item) => unknown,
  ): Promise<void> {
    for await (const batch of batches) {
      // SQLite answers at once, so a batch with nothing to reseal must give up the event loop too.
      await Promise.all([...batch.map(each), setImmediate()]);
      signal?.throwIfAborted();
    }
  }

  await resealAll(
    store.scan(prefix),
    ({ key, value }) =>
      key !== KEY_CHECK && reseal(value, key, (next) => store.compareAndSet(key, value, next, "keep")),
  );
  if (prefix !== undefined) return;
  await resealAll(store.scanRecords(), ({ collection, id, value }) =>
    reseal(value, sealingContextOf(collection, id), (next) =>
      store.swapRecord(collection, id, value, { value: next }),
    ),
  );
}
