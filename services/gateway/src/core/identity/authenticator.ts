import { Failure, isFailure } from "@toolyard/base";
import { bearerIn, createDigestCheck, digestOf } from "@toolyard/http-server";
import type { OidcProvider } from "./oidc-provider.ts";
import { type Account, type Principal, SCOPES, type Scope } from "./principal.ts";
import { NO_ACCESS, narrowed, type Profiles } from "./profiles.ts";
import type { Claims } from "./provider-claims.ts";
import type { Confirmations } from "./provider-confirmations.ts";
import type { ProviderUsers } from "./provider-users.ts";
import type { StartUpTokens } from "./start-up-tokens.ts";
import type { Token, Tokens } from "./tokens.ts";
import { type RoleAndProfiles, refusalOf, scopesOf, type User, type Users } from "./users.ts";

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
  providerUsers?: ProviderUsers;
  confirmations: Confirmations;
}

type FindToken = (secret: string) => Promise<Token | undefined>;

export type Authenticator = ReturnType<typeof createAuthenticator>;

export function isStartUpAccount({ credential }: Account): boolean {
  return credential === ADMIN.credential || credential === CLIENT.credential;
}

/** With the creation time in it, the credential dies if the user is removed and comes back. */
export function credentialOf({ id, createdAt }: User, scopes: readonly Scope[]): string {
  return ["user", id, createdAt, ...scopes].join(":");
}

/** Turns a token, a JWT or a stored credential into a principal, which is a new object each time. */
export function createAuthenticator(deps: AuthenticatorDeps, { admin, client }: StartUpTokens) {
  const { tokens, provider, providerUsers, confirmations, users, profiles } = deps;
  // The provider keeps a token's claims for a minute, in which they need to be applied only once.
  const applied = new WeakMap<Claims, Promise<User>>();
  const startUpPrincipalOf = createDigestCheck([
    [admin.value, ADMIN],
    [client.value, CLIENT],
  ]);

  let findByAccessToken: FindToken | undefined;

  /** From now on, a secret is also accepted if `find` knows the connected client that it was issued to. */
  function acceptAccessTokens(find: FindToken): void {
    findByAccessToken = find;
  }

  async function authenticate(authorization: string | undefined): Promise<Principal> {
    const secret = bearerIn(authorization);
    const digest = digestOf(secret);
    const known = startUpPrincipalOf(digest);
    if (known) return { ...known };
    const token = (await tokens.check(secret, digest)) ?? (await findByAccessToken?.(secret));
    if (token) {
      const principal = await principalOfToken(token);
      tokens.markUsed(token);
      return principal;
    }
    if (!provider || !secret || secret.startsWith("ty_")) throw invalidToken();
    const claims = await provider.verify(secret);
    // A JWT gets only the `call` scope unless it names others, whatever its person's role.
    const scopes = SCOPES.filter((scope) => scope === "call" || claims.scopes.includes(`toolyard:${scope}`));
    return {
      ...(await principalOf(credentialOf(await userOf(claims), scopes))),
      expiresAt: claims.expiresAt,
      hasJwt: true,
    };
  }

  /** Lets in someone whose browser has come back from the identity provider. */
  async function signIn(claims: Claims, refreshToken: string | undefined): Promise<Principal> {
    const user = await userOf(claims);
    if (refreshToken) await confirmations.keep(user.id, refreshToken);
    return principalOf(credentialOf(user, SCOPES));
  }

  function userOf(claims: Claims): Promise<User> {
    if (!providerUsers) throw invalidToken();
    const user = applied.get(claims) ?? providerUsers.apply(claims);
    applied.set(claims, user);
    user.catch(() => applied.delete(claims));
    return user;
  }

  /** The principal that a credential stands for now. Rejects if the credential has been revoked. */
  async function principalOf(credential: string): Promise<Principal> {
    const startUp = [ADMIN, CLIENT].find((principal) => principal.credential === credential);
    if (startUp) return { ...startUp };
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
    client,
    isBrowser,
    expiresAt: tokenExpiry,
  }: Token): Promise<Principal> {
    const credential = `token:${id}`;
    const [expiresAt, isConnectedClient] = [
      client || isBrowser ? client?.notAfter : tokenExpiry,
      client !== undefined,
    ];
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
        isConnectedClient,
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
      isConnectedClient,
      scopes: allowedScopes(user, scopes),
      profiles: profile === undefined ? own : narrowed(own, (await profiles.find(profile)) ?? NO_ACCESS),
      ownProfileCount: own.length,
    };
  }

  /** Rejects with the reason if none of the user's credentials work at present. */
  async function requireUser(id: string): Promise<User> {
    let user = await users.find(id);
    // Someone whom the rules refuse is asked about too, since they may have been put back in their group.
    if (user && confirmations.isDue(user) && !user.isDisabled && !user.isDeactivated)
      user = await confirmations.confirm(user);
    if (!user) throw invalidToken();
    const refusal = refusalOf(user);
    if (refusal) throw new Failure("unauthenticated", refusal);
    return user;
  }

  /** Whether a person is a user whose credentials have stopped working. The operator and services never are. */
  async function isShutOut(person: string): Promise<boolean> {
    // The operator's nodes work while the store is down.
    if (person === OPERATOR) return false;
    try {
      if (await users.find(person)) await requireUser(person);
      return false;
    } catch (error) {
      if (isFailure(error, "unauthenticated")) return true;
      throw error;
    }
  }

  return { authenticate, acceptAccessTokens, signIn, isShutOut, principalOf, hasOtherUsers };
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
