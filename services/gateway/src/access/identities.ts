import { Failure } from "@toolyard/base";
import { bearerIn, createDigestCheck, digestOf } from "@toolyard/http-server";
import { type Principal, SCOPES, type Scope } from "./principal.ts";
import { NOTHING, type Profile, type Profiles } from "./profiles.ts";
import type { Claims, Provider } from "./provider.ts";
import type { StartUpTokens } from "./start-up-tokens.ts";
import type { Token, Tokens } from "./tokens.ts";
import { scopesOf, type User, type Users } from "./users.ts";

export const SERVICE = "service:";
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

interface People {
  users: Users;
  tokens: Tokens;
  profiles: Profiles;
  provider?: Provider;
}

/** Turns what a caller shows into a principal. */
export class Identities {
  readonly #people: People;
  readonly #startUp: (digest: Buffer) => Principal | undefined;

  constructor(people: People, { admin, client }: StartUpTokens) {
    this.#people = people;
    this.#startUp = createDigestCheck([
      [admin.value, ADMIN],
      [client.value, CLIENT],
    ]);
  }

  async authenticate(authorization: string | undefined): Promise<Principal> {
    const { tokens, provider } = this.#people;
    const secret = bearerIn(authorization);
    const digest = digestOf(secret);
    const known = this.#startUp(digest);
    if (known) return known;
    const token = await tokens.check(secret, digest);
    if (token) return this.#ofToken(token);
    const claims = await provider?.verify(secret);
    if (!claims) throw notValid();
    // The token is an AI client's unless it says otherwise, whatever its person's role.
    const scopes = SCOPES.filter((scope) => scope === "call" || claims.scopes.includes(`toolyard:${scope}`));
    return { ...(await this.admit(claims, scopes)), expiresAt: claims.expiresAt, hasJwt: true };
  }

  /** Takes the identity provider's word for who someone is. */
  async admit({ id, name, role, profile, issuedAt }: Claims, scopes: readonly Scope[]): Promise<Principal> {
    const { users, profiles } = this.#people;
    const fallback = role === "member" ? await profiles.choose(undefined) : undefined;
    const user = await users.admit(id, name, { role, profile: profile ?? fallback }, issuedAt);
    if (!user) throw notValid();
    // With the time in it, it does not outlive a removal after which they have come back.
    return this.of(["user", id, user.createdAt, ...scopes].join(":"));
  }

  /** What a credential allows now. Throws if it has been revoked. */
  async of(credential: string): Promise<Principal> {
    const startUp = [ADMIN, CLIENT].find((principal) => principal.credential === credential);
    if (startUp) return startUp;
    const [kind, id = "", createdAt, ...scopes] = credential.split(":");
    if (kind === "user") {
      const user = await this.#user(id);
      if (String(user.createdAt) !== createdAt) throw notValid();
      return {
        ...accountOf(user),
        credential,
        scopes: within(user, scopes),
        profiles: await this.#bind(boundsOf(user)),
        hasOwnProfile: boundsOf(user).length > 0,
      };
    }
    const token = await this.#people.tokens.find(id);
    if (!token) throw notValid();
    return this.#ofToken(token);
  }

  async #ofToken({ id, owner, scopes, profile, isGranted, expiresAt }: Token): Promise<Principal> {
    const own = { credential: `token:${id}`, expiresAt };
    if (owner === OPERATOR)
      return { ...ADMIN, ...own, scopes, profiles: await this.#bind(boundsOf({ role: "admin", profile })) };
    if (owner.startsWith(SERVICE)) {
      const role = scopes.includes("admin") ? "admin" : "member";
      return {
        ...accountOf({ id: owner, name: owner, role }),
        ...own,
        scopes,
        profiles: await this.#bind(boundsOf({ role, profile })),
      };
    }
    const user = await this.#user(owner);
    const inherited = boundsOf({ ...user, profile: user.profile ?? (isGranted ? profile : undefined) });
    const bounds = new Set([...inherited, ...(profile === undefined ? [] : [profile])]);
    // Spelt out, since on Node 20 each spread that adds keys makes hidden classes that are slow to collect.
    return {
      id: user.id,
      name: user.name,
      person: user.id,
      role: user.role,
      credential: own.credential,
      expiresAt,
      scopes: within(user, scopes),
      profiles: await this.#bind([...bounds]),
      hasOwnProfile: inherited.length > 0 && inherited[0] === boundsOf(user)[0],
    };
  }

  async #user(id: string): Promise<User> {
    const user = await this.#people.users.find(id);
    if (user) return user;
    throw notValid();
  }

  #bind(names: string[]): Promise<Profile[]> {
    return Promise.all(names.map(async (name) => (await this.#people.profiles.find(name)) ?? NOTHING));
  }
}

/** With no profile, an admin may use everything and a member nothing. */
function boundsOf({ role, profile }: Pick<User, "role" | "profile">): string[] {
  if (profile !== undefined) return [profile];
  return role === "admin" ? [] : [NOTHING.name];
}

function accountOf({
  id,
  name,
  role,
}: Pick<User, "id" | "name" | "role">): Pick<Principal, "id" | "name" | "person" | "role"> {
  return { id, name, person: id, role };
}

function within(user: User, scopes: readonly string[]): Scope[] {
  return scopesOf(user).filter((scope) => scopes.includes(scope));
}

function notValid(): Failure {
  return new Failure("unauthenticated", "The token is not valid.");
}
