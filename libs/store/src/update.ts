import { backOff } from "./back-off.ts";
import type { Store } from "./store.ts";
import { StoreError } from "./store-error.ts";

const MAX_ATTEMPTS = 100;

/**
 * Replaces a value by a function of it, and resolves to what was written. `change` runs again whenever
 * another writer gets in first, so it must be free of side effects.
 */
export async function update(
  store: Store,
  key: string,
  change: (current: string | undefined) => string | undefined,
  ttlMs?: number,
): Promise<string | undefined> {
  let next: string | undefined;
  await retryOnConflict(async () => {
    const current = await store.get(key);
    next = change(current);
    return store.compareAndSet(key, current, next, ttlMs);
  });
  return next;
}

/** Repeats a read followed by a compare-and-set until it resolves to true. */
export async function retryOnConflict(tryWrite: () => Promise<boolean>): Promise<void> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (await tryWrite()) return;
    await backOff(attempt);
  }
  // The key stays out of the message because it may hold a session id.
  throw new StoreError(
    `A stored value was changed by other writers during each of ${MAX_ATTEMPTS} attempts to update it. Try again.`,
  );
}
