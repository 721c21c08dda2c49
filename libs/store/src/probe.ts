import { randomUUID } from "node:crypto";
import type { Store } from "./store.ts";
import { StoreError } from "./store-error.ts";

/** Resolves with a readiness check, which rejects unless this process can both publish and subscribe. */
export async function openProbe(store: Store, channelPrefix = ""): Promise<() => Promise<void>> {
  const channel = `${channelPrefix}probe:${randomUUID()}`;
  await store.subscribe(channel, () => {});
  return async () => {
    if (!(await store.publish(channel, "")))
      throw new StoreError("The store's subscriptions are not in force.");
  };
}
