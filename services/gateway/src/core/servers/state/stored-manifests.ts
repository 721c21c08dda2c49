import { storedJson } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import { fingerprint as fingerprintOf, type ServerManifest } from "@toolyard/upstream";

/** A manifest outlasts any holiday, and that of a removed server expires in the end. */
const TTL_MS = 90 * 24 * 60 * 60_000;

/** Carries the fingerprint of each server whose stored manifest has changed. */
export const MANIFEST_CHANNEL = "catalogs";

export interface StoredManifest {
  offer: ServerManifest;
  readAt: number;
}

export async function loadManifest(store: Store, fingerprint: string): Promise<StoredManifest | undefined> {
  const stored = await store.get(`catalog:${fingerprint}`);
  return stored === undefined ? undefined : storedJson.parse(stored);
}

/** The manifest that an earlier release stored, in which a URL with no type had a fixed transport. */
export async function loadFormerManifest(
  store: Store,
  server: ServerConfig,
): Promise<StoredManifest | undefined> {
  if (!("detect" in server && server.detect)) return loadFormat1Manifest(store, server);
  for (const transport of ["http", "sse"] as const) {
    const former = { ...server, transport, detect: undefined };
    const stored =
      (await loadManifest(store, fingerprintOf(former))) ?? (await loadFormat1Manifest(store, former));
    if (stored) return stored;
  }
  return undefined;
}

/** Format 1 stored a manifest under the fingerprint that its entry had with the default `fresh` or `session`. */
async function loadFormat1Manifest(store: Store, server: ServerConfig): Promise<StoredManifest | undefined> {
  if (server.isolation !== "auto") return undefined;
  const { maxConversationCalls, ...unchanged } = server;
  const hasDefaultCap = server.maxSessions === (server.transport === "stdio" ? 64 : 1024);
  const fresh: ServerConfig = {
    ...unchanged,
    isolation: "fresh",
    maxSessions: hasDefaultCap ? 32 : server.maxSessions,
  };
  const session: ServerConfig = { ...fresh, isolation: "session", spares: 0, maxConcurrency: 256 };
  // In format 1 a node's entry had a default timeout. The order of keys is part of a fingerprint.
  const { name, description, disabled, ...rest } = fresh;
  const node: ServerConfig = { name, description, disabled, timeoutSeconds: 600, ...rest };
  for (const former of server.node ? [node] : [fresh, session]) {
    const stored = await loadManifest(store, fingerprintOf(former));
    if (stored) return stored;
  }
  return undefined;
}

export function saveManifest(store: Store, fingerprint: string, stored: StoredManifest): Promise<void> {
  return store.set(`catalog:${fingerprint}`, storedJson.stringify(stored), TTL_MS);
}

export function deleteManifest(store: Store, fingerprint: string): Promise<void> {
  return store.delete(`catalog:${fingerprint}`);
}
