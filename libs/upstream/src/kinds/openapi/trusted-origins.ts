import { hash } from "node:crypto";
import type { HttpServer } from "@toolyard/config";
import type { Operation } from "@toolyard/openapi";
import type { Store } from "@toolyard/store";

/**
 * The origins to which a description may send an entry's credentials: its own, and those that it named when it
 * was first read. They are stored, so that neither a restart nor another replica trusts a later version.
 */
export async function trustedOrigins(
  store: Store,
  { name, openapi }: HttpServer,
  source: URL,
  operations: Operation[],
): Promise<Set<string>> {
  const key = `openapi-origins:${hash("sha256", JSON.stringify([name, openapi?.source]), "base64url")}`;
  const named = [...new Set(operations.flatMap(({ server }) => (server ? new URL(server).origin : [])))];
  if (named.length > 0) await store.compareAndSet(key, undefined, JSON.stringify(named));
  return new Set([source.origin, ...JSON.parse((await store.get(key)) ?? "[]")]);
}
