import { generateKeyPairSync } from "node:crypto";
import { type JsonObject, RateLimited } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { isLoopback } from "@toolyard/http-server";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { type Configuration, errors, Provider } from "oidc-provider";
import { SCOPES } from "../../core/identity/principal.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import { createAdapters, type Records } from "./adapter.ts";
import { countRequest } from "./anonymous-limits.ts";
import { CLI_CLIENT, normaliseMetadata } from "./client-metadata.ts";
import { IDLE_SECONDS } from "./connections.ts";
import { ASSERTION_ALGORITHMS, AUTH_METHODS, isOwnResource, PATHS } from "./metadata.ts";
import { fetchForClient, orLastKnownCopy } from "./metadata-documents.ts";

const HOUR_SECONDS = 3600;
const MAX_ASSERTIONS_AN_HOUR = 20_000;
const MAX_FETCHED_BYTES = 64 * 1024;
const OFF = { enabled: false };

/** The library does not start without a signing key. Nothing is signed with it, since every token is opaque. */
const UNUSED_KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });

export interface OAuthProviderDeps extends Records {
  store: Store;
  settings: Settings;
  log: Logger;
}

/**
 * Sets oidc-provider up for the requests that clients make themselves: registration, tokens, revocation and
 * device codes. The pages that a person sees are the gateway's own, so the library's sessions are not used.
 */
export function createOAuthProvider(issuer: string, deps: OAuthProviderDeps): Provider {
  const { log } = deps;
  const provider = new Provider(issuer, {
    adapter: createAdapters(deps),
    routes: PATHS,
    jwks: { keys: [UNUSED_KEY] },
    scopes: [...SCOPES, "offline_access"],
    responseTypes: ["code"],
    clients: [CLI_CLIENT],
    clientDefaults: { id_token_signed_response_alg: "ES256" },
    clientAuthMethods: [...AUTH_METHODS],
    enabledJWA: { clientAuthSigningAlgValues: [...ASSERTION_ALGORITHMS] },
    extraClientMetadata: {
      properties: ["client_name"],
      validator: (_ctx, _key, _value, metadata) => normaliseMetadata(metadata),
    },
    ttl: { AccessToken: HOUR_SECONDS, RefreshToken: IDLE_SECONDS, AuthorizationCode: 60, DeviceCode: 600 },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    revokeGrantPolicy: () => true,
    findAccount: accountFinder(deps),
    assertJwtClientAuthClaimsAndHeader: assertionCheck(deps),
    fetch: (url) => fetchCounted(new URL(`${url}`), deps),
    fetchResponseBodyLimits: {
      "client_id metadata document": MAX_FETCHED_BYTES,
      jwks_uri: MAX_FETCHED_BYTES,
    },
    features: featuresOf(deps),
  });
  // The gateway sets the forwarding headers itself, from what it knows.
  provider.proxy = true;
  // Koa would otherwise print the errors of broken connections.
  provider.silent = true;
  provider.on("server_error", (ctx, error) => Object.assign(ctx, oauthErrorOf(error, log)));
  return provider;
}

/** A limit or an outage is reported as passing, so that the client keeps its tokens and tries again. */
export function oauthErrorOf(error: unknown, log: Logger): { status: number; body: JsonObject } {
  const { status, detail } = toProblem(error, log);
  const code = status === 500 ? "server_error" : "temporarily_unavailable";
  return { status, body: { error: code, error_description: detail } };
}

function fetchCounted(url: URL, { store, settings, registrations }: OAuthProviderDeps): Promise<Response> {
  // There is no context on the consent page, which has counted its visitor's request.
  const counted = Provider.ctx ? countRequest(store, Provider.ctx.ip) : Promise.resolve();
  const fetching = counted.then(() => fetchForClient(url, servesThisMachineAlone(settings)));
  return orLastKnownCopy(fetching, url.href, registrations);
}

function servesThisMachineAlone({ serve, trustedProxies }: Settings): boolean {
  return (
    isLoopback(serve.host) && !serve.publicUrl && serve.allowedHosts.length + trustedProxies.length === 0
  );
}

function featuresOf({ settings, registrations }: OAuthProviderDeps): Configuration["features"] {
  return {
    registration: { enabled: true, issueRegistrationAccessToken: false },
    revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId },
    deviceFlow: { enabled: true },
    clientIdMetadataDocument: {
      enabled: settings.takesMetadataDocuments,
      ack: "draft-03",
      cacheDuration: { min: 300, max: 24 * HOUR_SECONDS },
      async allowClient(_ctx, client) {
        await registrations.update(client.clientId, client.metadata());
        return true;
      },
    },
    // The gateway is the only resource, which `accountFinder` checks.
    resourceIndicators: OFF,
    devInteractions: OFF,
    dPoP: OFF,
    pushedAuthorizationRequests: OFF,
    rpInitiatedLogout: OFF,
    userinfo: OFF,
  };
}

/** The library calls this before it issues any token, and before it uses up a refresh token. */
function accountFinder({ connections, registrations }: Records): Configuration["findAccount"] {
  return async ({ oidc }, accountId, source) => {
    const resources = [oidc.body?.resource || []].flat().map(String);
    if (!resources.every((resource) => isOwnResource(resource, oidc.issuer)))
      throw new errors.InvalidTarget();
    const account = { accountId, claims: () => ({ sub: accountId }) };
    // The library goes on to revoke the connection, which no limit may prevent.
    if (source?.kind === "RefreshToken" && source.consumed) return account;
    if (!source?.grantId || !source.clientId || !(await connections.renew(source.grantId))) return undefined;
    await registrations.markUsed(source.clientId);
    return account;
  };
}

/** Each signed assertion is stored until it expires, so that it cannot be replayed. This bounds them. */
function assertionCheck(deps: OAuthProviderDeps): Configuration["assertJwtClientAuthClaimsAndHeader"] {
  return async (_ctx, { exp }, _header, { clientId }) => {
    const { id, usedAt } = (await deps.registrations.find(clientId)) ?? {};
    if (!usedAt) throw new errors.InvalidClientAuth("nobody has consented to this client");
    if (Number(exp) > Date.now() / 1000 + 2 * HOUR_SECONDS)
      throw new errors.InvalidClientAuth("the assertion expires in more than two hours");
    if ((await deps.store.increment(`oauth-assertions:${id}`, HOUR_SECONDS * 1000)) > MAX_ASSERTIONS_AN_HOUR)
      throw new RateLimited(`The limit of ${MAX_ASSERTIONS_AN_HOUR} assertions an hour is reached.`, 60);
  };
}
