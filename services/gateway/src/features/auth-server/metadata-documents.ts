import { isFailure } from "@toolyard/base";
import { isLoopback } from "@toolyard/http-server";
import { SsrfGuard } from "@toolyard/oauth-client";
import type { ClientMetadata } from "oidc-provider";
import type { Registrations } from "./registrations.ts";

const TIMEOUT_MS = 5000;

/**
 * These clients do not register themselves where a metadata document is accepted. With their redirect URIs
 * here, they can also sign in to a gateway that has no way out to the internet.
 */
const WELL_KNOWN_CLIENTS: ClientMetadata[] = [
  {
    client_id: "https://claude.ai/oauth/claude-code-client-metadata",
    client_name: "Claude Code",
    redirect_uris: ["http://localhost/callback", "http://127.0.0.1/callback"],
  },
  {
    client_id: "https://chatgpt.com/oauth/codex/client.json",
    client_name: "Codex",
    redirect_uris: ["http://127.0.0.1/callback"],
  },
  {
    client_id: "https://vscode.dev/oauth/client-metadata.json",
    client_name: "Visual Studio Code",
    redirect_uris: ["http://127.0.0.1/", "https://vscode.dev/redirect"],
  },
];

/** Fetches a client's metadata document or its keys. Only a gateway that serves this machine alone reads them from it. */
export async function fetchForClient(url: URL, isLocalGateway: boolean): Promise<Response> {
  const guard = new SsrfGuard(url, !(isLocalGateway && isLoopback(url.hostname)));
  return guard.fetch(guard.check(url), { timeoutMs: TIMEOUT_MS });
}

/** While a document's host is down or out of reach, its clients stay signed in with the last known copy. */
export async function orLastKnownCopy(
  fetching: Promise<Response>,
  clientId: string,
  registrations: Registrations,
): Promise<Response> {
  const response = await fetching.catch((error) => {
    if (!isFailure(error, "unavailable", "rate_limited")) throw error;
  });
  const isWithdrawn = response?.status === 404 || response?.status === 410;
  if (isWithdrawn) await registrations.forget(clientId);
  if (response && (isWithdrawn || response.status === 200)) return response;
  const copy =
    (await registrations.find(clientId))?.metadata ??
    WELL_KNOWN_CLIENTS.find(({ client_id }) => client_id === clientId);
  return copy ? Response.json(copy) : fetching;
}
