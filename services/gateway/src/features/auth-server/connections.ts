import { RateLimited } from "@toolyard/base";
import type { StorageQuota, Store } from "@toolyard/store";
import type { AccessCache } from "../../core/identity/access-cache.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { type Authenticator, SERVICE_PREFIX } from "../../core/identity/authenticator.ts";
import {
  actsAsPerson,
  affinityOf,
  isAdmin,
  type Principal,
  type Scope,
} from "../../core/identity/principal.ts";
import type { Token, Tokens } from "../../core/identity/tokens.ts";
import type { Conversations } from "../../core/servers/views/conversations.ts";
import { ignoreUnauthenticated } from "../../inbound/auth/browser-sessions.ts";
import { type Artifacts, artifactIdOf } from "./artifacts.ts";

/** A connection ends when its client has asked for no token for this long. */
export const IDLE_SECONDS = 90 * 86_400;
/** The time that a client has to get its first token. It is longer than any code lasts. */
const FIRST_TOKEN_MS = 15 * 60_000;
/** About what a refresh token takes in the store. A used one is kept too, so that a second use shows as theft. */
const REFRESH_TOKEN_BYTES = 512;
/** This keeps one client that refreshes in a loop from using up the storage of its person's others. */
const MAX_RENEWALS_A_DAY = 240;
const ACCESS_TOKEN_FORMAT = /^[\w-]{43}$/;

export interface ConnectionsDeps {
  store: Store;
  tokens: Tokens;
  authenticator: Authenticator;
  accessCache: AccessCache;
  conversations: Conversations;
  quota: StorageQuota;
  audit: Audit;
}

export interface Consent {
  clientId: string;
  clientName: string;
  scopes: Scope[];
  profile?: string;
}

export type Connections = ReturnType<typeof createConnections>;

/** Whether a sign-in may connect clients. A token with fewer rights than its person must not give away more. */
export function mayConnect(visitor: Principal): boolean {
  const isNarrowed = visitor.profiles.length > (visitor.ownProfileCount ?? 0);
  const hasAllRights = (isAdmin(visitor) || actsAsPerson(visitor)) && !isNarrowed;
  return hasAllRights && visitor.scopes.includes("call") && !visitor.person.startsWith(SERVICE_PREFIX);
}

/**
 * A connected client is stored as one of its person's tokens, whose secret nobody has. Its access tokens all
 * stand for that token, so a refresh changes nothing for its sessions, and it is listed and revoked like any other.
 */
export function createConnections(deps: ConnectionsDeps, artifacts: Artifacts) {
  const { store, tokens, authenticator, accessCache, conversations, quota, audit } = deps;

  async function open(
    visitor: Principal,
    { clientId, clientName, scopes, profile }: Consent,
  ): Promise<Token> {
    const client = { id: clientId, notAfter: visitor.expiresAt };
    const expiresAt = expiryOf(client, FIRST_TOKEN_MS);
    const parent = await tokens.signInBehind(visitor.credential);
    const fields = { owner: visitor.person, label: clientName, scopes, profile, client, parent, expiresAt };
    const { token } = await tokens.create(fields);
    const details = { label: clientName, client: clientId, scopes, profile };
    await audit.recordChange(visitor, "token.create", token.id, details);
    return token;
  }

  /** Prolongs a connection that is about to get new tokens. Resolves to false if it must get none. */
  async function renew(id: string): Promise<boolean> {
    const [token, principal] = await Promise.all([tokens.find(id), principalOf(id)]);
    if (!token?.client || !principal) return false;
    if ((await store.increment(`oauth-renewals:${id}`, 86_400_000)) > MAX_RENEWALS_A_DAY)
      throw new RateLimited(`This client has reached the limit of ${MAX_RENEWALS_A_DAY} tokens a day.`, 3600);
    await quota.charge(
      { person: principal.person, pool: "sign-ins" },
      REFRESH_TOKEN_BYTES,
      IDLE_SECONDS * 1000,
    );
    await tokens.setExpiry(id, expiryOf(token.client, IDLE_SECONDS * 1000));
    return true;
  }

  /** A client that signs itself out has not been stolen, so the tokens that were made through it stay. */
  async function end(id: string, reason: string, isSignOut = false): Promise<void> {
    const [token, principal] = await Promise.all([tokens.find(id), principalOf(id)]);
    if (!token) return;
    await (isSignOut ? tokens.revoke([token]) : tokens.revokeWithChildren(token));
    await conversations.tryToEnd(affinityOf({ credential: `token:${id}` }));
    if (principal) await audit.recordChange(principal, "token.revoke", id, { label: token.label, reason });
  }

  /** The connection that an access token stands for, with no more scopes than that token was issued for. */
  async function findByAccessToken(secret: string): Promise<Token | undefined> {
    if (!ACCESS_TOKEN_FORMAT.test(secret)) return undefined;
    const id = artifactIdOf("AccessToken", secret);
    const artifact = await accessCache.get(id, () => artifacts.get(id));
    const { grantId, scope = "" } = (artifact && artifact.expiresAt > Date.now() && artifact.payload) || {};
    const token = grantId === undefined ? undefined : await tokens.find(grantId);
    const scopes = token?.scopes.filter((one) => scope.split(" ").includes(one)) ?? [];
    return token && scopes.length < token.scopes.length ? { ...token, scopes } : token;
  }

  function principalOf(id: string): Promise<Principal | undefined> {
    return authenticator.principalOf(`token:${id}`).catch(ignoreUnauthenticated);
  }

  return { open, renew, end, findByAccessToken, find: tokens.find };
}

function expiryOf({ notAfter = Number.POSITIVE_INFINITY }: { notAfter?: number }, lifeMs: number): number {
  return Math.min(Date.now() + lifeMs, notAfter);
}
