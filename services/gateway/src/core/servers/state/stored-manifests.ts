import { storedJson } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import { fingerprint as fingerprintOf, type ServerManifest } from "@toolyard/upstream";

/** Long enough for any holiday, after which the entries of forgotten servers go by themselves. */
const TTL_MS = 90 * 24 * 60 * 60_000;

export interface StoredManifest {
  offer: ServerManifest;
  readAt: number;
}

export async function loadManifest(store: Store, fingerprint: string): Promise<StoredManifest | undefined> {
  const stored = await store.get(`catalog:${fingerprint}`);
  return stored === undefined ? undefined : storedJson.parse(stored);
}

/** Lists that were stored when the default isolation was `fresh` or `session` are under that entry's fingerprint. */
export async function loadFormat1Manifest(
  store: Store,
  server: ServerConfig,
): Promise<StoredManifest | undefined> {
  if (server.isolation !== "auto") return undefined;
  const { maxConversationCalls, ...unchanged } = server;
  const hasDefaultCap = server.maxSessions === (server.transport === "stdio" ? 64 : 1024);
  const fresh: ServerConfig = {
    ...unchanged,
    isolation: "fresh",
    maxSessions: hasDefaultCap ? 32 : server.maxSessions,
  };
  const session: ServerConfig = { ...fresh, isolation: "session", spares: 0, maxConcurrency: 256 };
  // A node had a default timeout in its entry. The order of the keys is part of a fingerprint.
  const { name, description, disabled, ...rest } = fresh;
  const node: ServerConfig = { name, description, disabled, timeoutSeconds: 600, ...rest };
  for (const former of server.node ? [node] : [fresh, session]) {
    const stored = await loadManifest(store, fingerprintOf(former));
    if (stored) return stored;
  }
  return undefined;
}

export function saveManifest(store: Store, fingerprint: string, offer: StoredManifest): Promise<void> {
  return store.set(`catalog:${fingerprint}`, storedJson.stringify(offer), TTL_MS);
}

export function deleteManifest(store: Store, fingerprint: string): Promise<void> {
  return store.delete(`catalog:${fingerprint}`);
}

export async function announceManifest(store: Store, fingerprint: string): Promise<void> {
  await store.publish("catalogs", fingerprint);
}

export function onManifestChanged(
  store: Store,
  listener: (fingerprint: string) => unknown,
): Promise<() => void> {
  return store.subscribe("catalogs", listener);
}
