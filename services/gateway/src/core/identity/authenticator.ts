import { Failure } from "@toolyard/base";
import { bearerIn, createDigestCheck, digestOf } from "@toolyard/http-server";
import type { Claims, OidcProvider } from "./oidc-provider.ts";
import { type Principal, SCOPES, type Scope } from "./principal.ts";
import { NO_ACCESS, type Profile, type Profiles } from "./profiles.ts";
import type { StartUpTokens } from "./start-up-tokens.ts";
import type { Token, Tokens } from "./tokens.ts";
import { scopesOf, type User, type Users } from "./users.ts";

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
}

/** Turns a token, a JWT or a stored credential into a principal. */
export class Authenticator {
  readonly #deps: AuthenticatorDeps;
  readonly #startUp: (digest: Buffer) => Principal | undefined;

  constructor(deps: AuthenticatorDeps, { admin, client }: StartUpTokens) {
    this.#deps = deps;
    this.#startUp = createDigestCheck([
      [admin.value, ADMIN],
      [client.value, CLIENT],
    ]);
  }

  async authenticate(authorization: string | undefined): Promise<Principal> {
    const { tokens, provider } = this.#deps;
    const secret = bearerIn(authorization);
    const digest = digestOf(secret);
    const known = this.#startUp(digest);
    if (known) return known;
    const token = await tokens.check(secret, digest);
    if (token) return this.#ofToken(token);
    const claims = await provider?.verify(secret);
    if (!claims) throw invalidToken();
    // A JWT gets only the `call` scope unless it names others, whatever its person's role.
    const scopes = SCOPES.filter((scope) => scope === "call" || claims.scopes.includes(`toolyard:${scope}`));
    return { ...(await this.fromClaims(claims, scopes)), expiresAt: claims.expiresAt, hasJwt: true };
  }

  /** Creates or updates the user whom the identity provider's claims describe. */
  async fromClaims(
    { id, name, role, profile, issuedAt }: Claims,
    scopes: readonly Scope[],
  ): Promise<Principal> {
    const { users, profiles } = this.#deps;
    const fallback = role === "member" ? await profiles.nameOrDefault(undefined) : undefined;
    const user = await users.syncFromProvider(id, name, { role, profile: profile ?? fallback }, issuedAt);
    if (!user) throw invalidToken();
    // With the creation time in it, the credential dies if the user is removed and comes back.
    return this.principalOf(["user", id, user.createdAt, ...scopes].join(":"));
  }

  /** The principal that a credential stands for now. Rejects if the credential has been revoked. */
  async principalOf(credential: string): Promise<Principal> {
    const startUp = [ADMIN, CLIENT].find((principal) => principal.credential === credential);
    if (startUp) return startUp;
    const [kind, id = "", createdAt, ...scopes] = credential.split(":");
    if (kind === "user") {
      const user = await this.#user(id);
      if (String(user.createdAt) !== createdAt) throw invalidToken();
      return {
        ...accountOf(user),
        credential,
        scopes: allowedScopes(user, scopes),
        profiles: await this.#findProfiles(profileNamesOf(user)),
        hasOwnProfile: profileNamesOf(user).length > 0,
      };
    }
    const token = await this.#deps.tokens.find(id);
    if (!token) throw invalidToken();
    return this.#ofToken(token);
  }

  /** Whether anyone but the operator can call this gateway's servers. */
  async hasOtherUsers(): Promise<boolean> {
    const { provider, users, tokens } = this.#deps;
    if (provider || (await users.all()).length > 0) return true;
    return (await tokens.all()).some(({ owner }) => owner !== OPERATOR);
  }

  async #ofToken({ id, owner, scopes, profile, isGranted, expiresAt }: Token): Promise<Principal> {
    const own = { credential: `token:${id}`, expiresAt };
    if (owner === OPERATOR)
      return {
        ...ADMIN,
        ...own,
        scopes,
        profiles: await this.#findProfiles(profileNamesOf({ role: "admin", profile })),
      };
    if (owner.startsWith(SERVICE_PREFIX)) {
      const role = scopes.includes("admin") ? "admin" : "member";
      return {
        ...accountOf({ id: owner, name: owner, role }),
        ...own,
        scopes,
        profiles: await this.#findProfiles(profileNamesOf({ role, profile })),
      };
    }
    const user = await this.#user(owner);
    const inherited = profileNamesOf({ ...user, profile: user.profile ?? (isGranted ? profile : undefined) });
    const profileNames = new Set([...inherited, ...(profile === undefined ? [] : [profile])]);
    // The fields are written out, since on Node 20 a spread that adds keys is slow to garbage-collect.
    return {
      id: user.id,
      name: user.name,
      person: user.id,
      role: user.role,
      credential: own.credential,
      expiresAt,
      scopes: allowedScopes(user, scopes),
      profiles: await this.#findProfiles([...profileNames]),
      hasOwnProfile: inherited.length > 0 && inherited[0] === profileNamesOf(user)[0],
    };
  }

  async #user(id: string): Promise<User> {
    const user = await this.#deps.users.find(id);
    if (user) return user;
    throw invalidToken();
  }

  #findProfiles(names: string[]): Promise<Profile[]> {
    return Promise.all(names.map(async (name) => (await this.#deps.profiles.find(name)) ?? NO_ACCESS));
  }
}

/** With no profile, an admin may use everything and a member nothing. */
function profileNamesOf({ role, profile }: Pick<User, "role" | "profile">): string[] {
  if (profile !== undefined) return [profile];
  return role === "admin" ? [] : [NO_ACCESS.name];
}

function accountOf({
  id,
  name,
  role,
}: Pick<User, "id" | "name" | "role">): Pick<Principal, "id" | "name" | "person" | "role"> {
  return { id, name, person: id, role };
}

function allowedScopes(user: User, scopes: readonly string[]): Scope[] {
  return scopesOf(user).filter((scope) => scopes.includes(scope));
}

function invalidToken(): Failure {
  return new Failure("unauthenticated", "The token is not valid.");
}
