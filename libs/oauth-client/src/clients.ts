import { Failure, objectOf } from "@toolyard/base";
import { isLoopback } from "@toolyard/http-server";
import type { Store, Vault } from "@toolyard/store";
import { Client } from "./grants.ts";
import { IssuerError, loadOAuth } from "./issuer-requests.ts";
import type { Issuer } from "./metadata.ts";
import { digestOf, type ProtectedResource } from "./protected-resource.ts";
import type { SsrfGuard } from "./ssrf-guard.ts";

const LOST_CLIENT_TTL_MS = 365 * 24 * 60 * 60_000;

export interface ClientQuery {
  server: ProtectedResource;
  issuer: Issuer;
  isConfiguredIssuer: boolean;
  redirectUri: string;
  scopes: string[];
}

export interface ClientChoice {
  client: Client;
  /** The store key under which a registered client is saved, once a sign-in has shown that it works. */
  keepAt?: string;
}

/** Prefers a configured client, then a client ID metadata document, then dynamic registration. */
export async function chooseClient(
  store: Store,
  vault: Vault,
  guard: SsrfGuard,
  query: ClientQuery,
): Promise<ClientChoice> {
  const { server, issuer, redirectUri } = query;
  const { clientId, clientMetadataUrl } = server.options;
  if (clientId) {
    await bindToIssuer(vault, query);
    return { client: { client_id: clientId } };
  }
  if (clientMetadataUrl && issuer.client_id_metadata_document_supported)
    return { client: { client_id: clientMetadataUrl } };
  if (!issuer.registration_endpoint)
    throw clientNeeded(query, `The issuer ${issuer.issuer} does not register clients by itself.`);

  // A client is registered for no more than it asks for, so a step-up registers another.
  const scope = query.scopes.toSorted().join(" ");
  const keepAt = `oauth-client:${digestOf(secretRecipientOf(issuer), redirectUri, scope)}`;
  // An issuer that has forgotten a client never calls back, so it is removed until a sign-in succeeds.
  const saved = await vault.take<Client>(keepAt);
  const isValid = saved && (saved.client_secret_expires_at || Number.POSITIVE_INFINITY) * 1000 > Date.now();
  const isKnown = isValid && (await store.get(lostKeyOf(issuer, saved))) === undefined;
  return { keepAt, client: isKnown ? saved : await register(guard, query, scope) };
}

export function isRegisteredClient({ client_id: id }: Client, { options }: ProtectedResource): boolean {
  return id !== options.clientId && id !== options.clientMetadataUrl;
}

/** Makes the next sign-in register again, since it could only end on the issuer's error page. */
export function markClientLost(store: Store, issuer: Issuer, client: Client): Promise<void> {
  return store.set(lostKeyOf(issuer, client), "1", LOST_CLIENT_TTL_MS);
}

function lostKeyOf({ issuer }: Issuer, client: Client): string {
  return `oauth-client-lost:${digestOf(issuer, client.client_id)}`;
}

/** Ties a configured client to its first issuer, so that a server cannot have the secret sent to another. */
async function bindToIssuer(vault: Vault, query: ClientQuery): Promise<void> {
  const { name, address, options } = query.server;
  const key = `oauth-client:${digestOf(address, options.clientId, options.issuer)}`;
  const recipient = secretRecipientOf(query.issuer);
  await vault.change<string>(key, (first = recipient) => {
    if (first === recipient || query.isConfiguredIssuer) return recipient;
    throw new Failure(
      "forbidden",
      `Server "${name}" now names the issuer ${recipient}, but its client_id is for ${first}. If the issuer has moved, give its URL as "issuer" under "oauth".`,
    );
  });
}

/** Metadata can claim any issuer name, so the origin that receives the secret is part of its identity. */
function secretRecipientOf({ issuer, token_endpoint: endpoint }: Issuer): string {
  return `${issuer} (tokens from ${new URL(endpoint).origin})`;
}

async function register(guard: SsrfGuard, query: ClientQuery, scope: string): Promise<Client> {
  const { issuer, redirectUri } = query;
  const supported = issuer.token_endpoint_auth_methods_supported ?? ["none"];
  const preferred = ["none", "client_secret_basic", "client_secret_post"];
  const metadata = {
    client_name: "Toolyard",
    application_type: isLoopback(new URL(redirectUri).hostname) ? "native" : "web",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: preferred.find((method) => supported.includes(method)),
    scope: scope || undefined,
  };
  const { oauth, options } = await loadOAuth(guard);
  const response = await oauth.dynamicClientRegistrationRequest(issuer, metadata, options);
  const reply = objectOf(await response.json().catch(() => undefined));
  const { data } = Client.safeParse(reply);
  if (response.ok && data) return data;
  const error = new IssuerError(issuer, reply, response.status);
  if (response.status >= 500) throw error;
  throw clientNeeded(query, `Toolyard could not register itself. ${error.message}`);
}

function clientNeeded({ server, redirectUri }: ClientQuery, reason: string): Failure {
  return new Failure(
    "invalid",
    `${reason} Register a client there with the callback URL ${redirectUri}, and give server "${server.name}" its id: "oauth": { "client_id": "…", "client_secret_env": "…" }.`,
  );
}
