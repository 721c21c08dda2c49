import { storedJson } from "@toolyard/protocol";
import type { Store } from "@toolyard/store";
import type { Offer } from "@toolyard/upstream";

/** Long enough for any holiday, after which the entries of forgotten servers go by themselves. */
const KEPT_MS = 90 * 24 * 60 * 60_000;

export interface StoredOffer {
  offer: Offer;
  readAt: number;
}

export async function loadOffer(store: Store, fingerprint: string): Promise<StoredOffer | undefined> {
  const stored = await store.get(`catalog:${fingerprint}`);
  return stored === undefined ? undefined : storedJson.parse(stored);
}

export function saveOffer(store: Store, fingerprint: string, offer: StoredOffer): Promise<void> {
  return store.set(`catalog:${fingerprint}`, storedJson.stringify(offer), KEPT_MS);
}

export function dropOffer(store: Store, fingerprint: string): Promise<void> {
  return store.delete(`catalog:${fingerprint}`);
}

export async function announceOffer(store: Store, fingerprint: string): Promise<void> {
  await store.publish("catalogs", fingerprint);
}

export function onOfferChanged(
  store: Store,
  listener: (fingerprint: string) => unknown,
): Promise<() => void> {
  return store.subscribe("catalogs", listener);
}
