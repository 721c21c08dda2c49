import { hash } from "node:crypto";
import type { ServerConfig } from "@toolyard/config";

const known = new WeakMap<ServerConfig, string>();

/** Identifies a server by all that shapes its connections, leaving out how its tools are presented. */
export function fingerprint(server: ServerConfig): string {
  const found = known.get(server) ?? digestOf(server);
  known.set(server, found);
  return found;
}

function digestOf(server: ServerConfig): string {
  const { description, alwaysLoad, prefix, includeTools, excludeTools, ...connection } = server;
  // A fingerprint is stored in the clear, so the revision stands for the secrets.
  if (connection.credentials) connection.credentials = { ...connection.credentials, secrets: {} };
  return hash("sha256", JSON.stringify(connection), "base64url");
}
