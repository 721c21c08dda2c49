import type { Store } from "@toolyard/store";
import type { ProtectedResource } from "./protected-resource.ts";

const CHALLENGE_TTL_MS = 24 * 60 * 60_000;

/** The parameters of a `WWW-Authenticate` header that a sign-in needs. */
export interface Challenge {
  resourceMetadata?: string;
  scopes: string[];
}

export function parseChallenge(header: string): Challenge {
  const parameters = [...header.matchAll(/(?<![\w-])([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g)];
  function parameter(name: string): string | undefined {
    const [, , quoted, bare] = parameters.find(([, key]) => key?.toLowerCase() === name) ?? [];
    return quoted?.replace(/\\(.)/g, "$1") ?? bare;
  }
  return {
    resourceMetadata: URL.parse(parameter("resource_metadata") ?? "")?.href,
    scopes: parameter("scope")?.split(" ").filter(Boolean) ?? [],
  };
}

/** Some servers challenge only a tool call, and the sign-in that follows may start in another process. */
export function saveChallenge(store: Store, server: ProtectedResource, challenge: Challenge): Promise<void> {
  return store.set(`challenge:${server.address}`, JSON.stringify(challenge), CHALLENGE_TTL_MS);
}

export async function lastChallenge(store: Store, { address }: ProtectedResource): Promise<Challenge> {
  const stored = await store.get(`challenge:${address}`);
  return stored === undefined ? { scopes: [] } : JSON.parse(stored);
}
