import { Failure } from "@toolyard/base";
import { bearerIn, createDigestCheck, digestOf } from "@toolyard/http-server";
import type { Claims, OidcProvider } from "./oidc-provider.ts";
import { type Account, type Principal, SCOPES, type Scope } from "./principal.ts";
import { NO_ACCESS, narrowed, type Profiles } from "./profiles.ts";
import type { StartUpTokens } from "./start-up-tokens.ts";
import type { Token, Tokens } from "./tokens.ts";
import { type RoleAndProfiles, scopesOf, type User, type Users } from "./users.ts";

export const SERVICE_PREFIX = "service:";
/** The person who holds the start-up tokens. */
export const OPERATOR = "admin";

const ADMIN: Principal = {
  id: "admin",
  name: "admin",
  credential: "admin",
  person: OPERATOR,
  role: "admin",
  scopes: SCOPES,
  profiles: [],
};
const CLIENT: Principal = { ...ADMIN, id: "client", name: "client", credential: "client", scopes: ["call"] };

interface AuthenticatorDeps {
  users: Users;
  tokens: Tokens;
  profiles: Profiles;
  provider?: OidcProvider;
  /** Is told of a user before and after the identity provider's claims were applied. */
  onClaims(before: User | undefined, after: User, issuedAt: number): Promise<void>;
}

export type Authenticator = ReturnType<typeof createAuthenticator>;

export function isStartUpAccount({ credential }: Account): boolean {
  return credential === ADMIN.credential || credential === CLIENT.credential;
}

/** With the creation time in it, the credential dies if the user is removed and comes back. */
export function credentialOf({ id, createdAt }: User, scopes: readonly Scope[]): string {
  return ["user", id, createdAt, ...scopes].join(":");
}

/** Turns a token, a JWT or a stored credential into a principal. */
export function createAuthenticator(deps: AuthenticatorDeps, { admin, client }: StartUpTokens) {
  const { tokens, provider, users, profiles } = deps;
  const startUpPrincipalOf = createDigestCheck([
    [admin.value, ADMIN],
    [client.value, CLIENT],
  ]);

  async function authenticate(authorization: string | undefined): Promise<Principal> {
    const secret = bearerIn(authorization);
    const digest = digestOf(secret);
    const known = startUpPrincipalOf(digest);
    if (known) return known;
    const token = await tokens.check(secret, digest);
    if (token) return principalOfToken(token);
    const claims = await provider?.verify(secret);
    if (!claims) throw invalidToken();
    // A JWT gets only the `call` scope unless it names others, whatever its person's role.
    const scopes = SCOPES.filter((scope) => scope === "call" || claims.scopes.includes(`toolyard:${scope}`));
    return { ...(await fromClaims(claims, scopes)), expiresAt: claims.expiresAt, hasJwt: true };
  }

  /** Creates or updates the user whom the identity provider's claims describe. */
  async function fromClaims(
    { id, name, role, profiles: names, issuedAt }: Claims,
    scopes: readonly Scope[],
  ): Promise<Principal> {
    const fallback = role === "member" ? await profiles.nameOrDefault(undefined) : undefined;
    const before = await users.find(id);
    const user = await users.syncFromProvider(
      id,
      name,
      { role, profiles: names.length > 0 || !fallback ? names : [fallback] },
      issuedAt,
    );
    if (!user) throw invalidToken();
    await deps.onClaims(before, user, issuedAt);
    return principalOf(credentialOf(user, scopes));
  }

  /** The principal that a credential stands for now. Rejects if the credential has been revoked. */
  async function principalOf(credential: string): Promise<Principal> {
    const startUp = [ADMIN, CLIENT].find((principal) => principal.credential === credential);
    if (startUp) return startUp;
    const [kind, id = "", createdAt, ...scopes] = credential.split(":");
    if (kind === "user") {
      const user = await requireUser(id);
      if (String(user.createdAt) !== createdAt) throw invalidToken();
      const own = await profiles.heldTogether(profileNamesOf(user));
      return {
        id,
        name: user.name,
        person: id,
        role: user.role,
        credential,
        scopes: allowedScopes(user, scopes),
        profiles: own,
        ownProfileCount: own.length,
      };
    }
    const token = await tokens.find(id);
    if (!token) throw invalidToken();
    return principalOfToken(token);
  }

  /** Whether anyone but the operator can call this gateway's servers. */
  async function hasOtherUsers(): Promise<boolean> {
    if (provider || (await users.page({ limit: 1 })).items.length > 0) return true;
    const others = await tokens.page(undefined, { limit: 1, where: ({ owner }) => owner !== OPERATOR });
    return others.items.length > 0;
  }

  async function principalOfToken({
    id,
    label: tokenLabel,
    owner,
    scopes,
    profile,
    isGranted,
    expiresAt,
  }: Token): Promise<Principal> {
    const credential = `token:${id}`;
    if (owner === OPERATOR || owner.startsWith(SERVICE_PREFIX)) {
      const role = owner === OPERATOR || scopes.includes("admin") ? "admin" : "member";
      const bound = await profiles.heldTogether(
        profile === undefined ? profileNamesOf({ role, profiles: [] }) : [profile],
      );
      return {
        id: owner,
        name: owner,
        person: owner,
        role,
        credential,
        tokenLabel,
        expiresAt,
        scopes,
        profiles: bound,
      };
    }
    const user = await requireUser(owner);
    const isOnlyGrant = isGranted && profile !== undefined && user.profiles.length === 0;
    const own = isOnlyGrant ? [] : await profiles.heldTogether(profileNamesOf(user));
    // The fields are written out, since on Node 20 a spread that adds keys is slow to garbage-collect.
    return {
      id: user.id,
      name: user.name,
      person: user.id,
      role: user.role,
      credential,
      tokenLabel,
      expiresAt,
      scopes: allowedScopes(user, scopes),
      profiles: profile === undefined ? own : narrowed(own, (await profiles.find(profile)) ?? NO_ACCESS),
      ownProfileCount: own.length,
    };
  }

  async function requireUser(id: string): Promise<User> {
    const user = await users.find(id);
    if (user?.isDisabled)
      throw new Failure("unauthenticated", "Your account is disabled. An admin can enable it.");
    if (user) return user;
    throw invalidToken();
  }

  return { authenticate, fromClaims, principalOf, hasOtherUsers };
}

/** With no profile, an admin may use everything and a member nothing. */
function profileNamesOf({ role, profiles }: RoleAndProfiles): string[] {
  if (profiles.length > 0) return profiles;
  return role === "admin" ? [] : [NO_ACCESS.name];
}

function allowedScopes(user: User, scopes: readonly string[]): Scope[] {
  return scopesOf(user).filter((scope) => scopes.includes(scope));
}

function invalidToken(): Failure {
  return new Failure("unauthenticated", "The token is not valid.");
}
