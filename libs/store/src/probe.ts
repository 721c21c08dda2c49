import { randomUUID } from "node:crypto";
import type { Store } from "./store.ts";
import { StoreError } from "./store-error.ts";

const PROBE_TTL_MS = 1000;
/** With less room than this, the probe's own small write may succeed while others fail. */
const MIN_FREE_BYTES = 256 * 1024;

/** Resolves with a readiness check, which rejects unless this process can write, publish and subscribe. */
export async function openProbe(store: Store, prefix = ""): Promise<() => Promise<void>> {
  const name = `${prefix}probe:${randomUUID()}`;
  await store.subscribe(name, () => {});
  return async () => {
    const [isHeard, space] = await Promise.all([
      store.publish(name, ""),
      store.space(),
      store.set(name, "", PROBE_TTL_MS),
    ]);
    if (space.limitBytes - space.usedBytes < MIN_FREE_BYTES) throw new StoreError("The store is full.");
    if (!isHeard) throw new StoreError("The store's subscriptions are not in force.");
  };
}
