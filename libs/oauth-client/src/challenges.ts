import type { Store } from "@toolyard/store";
import type { ProtectedResource } from "./protected-resource.ts";

const KEPT_MS = 24 * 60 * 60_000;

/** What a `WWW-Authenticate` header asks for. */
export interface Demand {
  resourceMetadata?: string;
  scopes: string[];
}

export function demandIn(header: string): Demand {
  const parameters = [...header.matchAll(/(?<![\w-])([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g)];
  function given(name: string): string | undefined {
    const [, , quoted, bare] = parameters.find(([, key]) => key?.toLowerCase() === name) ?? [];
    return quoted?.replace(/\\(.)/g, "$1") ?? bare;
  }
  return {
    resourceMetadata: URL.parse(given("resource_metadata") ?? "")?.href,
    scopes: given("scope")?.split(" ").filter(Boolean) ?? [],
  };
}

/** Some servers challenge only a call, and the sign-in that follows may start in another process. */
export function keepDemand(store: Store, { address }: ProtectedResource, demand: Demand): Promise<void> {
  return store.set(`challenge:${address}`, JSON.stringify(demand), KEPT_MS);
}

export async function lastDemand(store: Store, { address }: ProtectedResource): Promise<Demand> {
  const stored = await store.get(`challenge:${address}`);
  return stored === undefined ? { scopes: [] } : JSON.parse(stored);
}
