import { hash } from "node:crypto";
import type { ServerConfig } from "@toolyard/config";

const cache = new WeakMap<ServerConfig, string>();

/** A digest of every setting that affects a server's connections. How its tools are presented is left out. */
export function fingerprint(server: ServerConfig): string {
  const cached = cache.get(server);
  if (cached) return cached;
  const { description, alwaysLoad, prefix, includeTools, excludeTools, maxResultTokens, ...connection } =
    server;
  // A fingerprint is stored in the clear, so the revision stands for the secrets.
  if (connection.credentials) connection.credentials = { ...connection.credentials, secrets: {} };
  const digest = hash("sha256", JSON.stringify(connection), "base64url");
  cache.set(server, digest);
  return digest;
}
