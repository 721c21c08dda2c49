import { Failure } from "@toolyard/base";
import { OPERATOR, SERVICE } from "./identities.ts";
import { isAdmin, type Principal, requireScope, type Scope } from "./principal.ts";
import type { Team } from "./team.ts";
import type { Tokens } from "./tokens.ts";
import { scopesOf, type User } from "./users.ts";

export interface TokenWish {
  user?: string;
  service?: string;
  label?: string;
  scopes: Scope[];
  profile?: string;
  expiresIn?: number;
}

/** An admin issues any token. Others issue their own, which can do no more than the one that they show. */
export async function issueToken(
  team: Team,
  issuer: Principal,
  wish: TokenWish,
): ReturnType<Tokens["create"]> {
  const { users, tokens, profiles } = team;
  const scopes = [...new Set(wish.scopes)];
  const self = await users.find(issuer.id);
  if (!isAdmin(issuer)) checkOwn(issuer, self, wish);
  if (wish.user !== undefined && wish.service !== undefined)
    throw new Failure("invalid", "A token is for a user or for a service, not both.");

  const profile = wish.profile === undefined ? undefined : await profiles.choose(wish.profile);
  const terms = {
    label: wish.label,
    scopes,
    profile,
    expiresAt: expiryOf(issuer, wish),
  };
  if (wish.service !== undefined) {
    const fallback = scopes.includes("admin") ? undefined : await profiles.choose(undefined);
    return tokens.create({ ...terms, owner: SERVICE + wish.service, profile: profile ?? fallback });
  }
  if (wish.user === undefined && issuer.person === OPERATOR)
    return tokens.create({ ...terms, owner: OPERATOR });
  const user = wish.user === undefined ? self : await users.named(wish.user);
  if (!user) throw new Failure("invalid", "Name the user or the service that the token is for.");
  if (scopes.some((scope) => !scopesOf(user).includes(scope))) {
    throw new Failure("invalid", `"${user.name}" is a member, so their tokens cannot have the admin scope.`);
  }
  return tokens.create({
    ...terms,
    owner: user.id,
    isGranted: isAdmin(issuer) && user.role === "member" && user.profile === undefined,
  });
}

function checkOwn(issuer: Principal, self: User | undefined, { user, service, scopes }: TokenWish): void {
  // An AI client's token lacks `approve`, so one that has leaked cannot make another that outlives it.
  requireScope(issuer, "approve");
  const isOwn = self && service === undefined && (user ?? self.name) === self.name;
  const isNarrowed = issuer.profiles.some(({ name }) => name !== self?.profile);
  if (!isOwn || isNarrowed) requireScope(issuer, "admin");
  for (const scope of scopes) requireScope(issuer, scope);
}

function expiryOf(
  issuer: Principal,
  { expiresIn = Number.POSITIVE_INFINITY }: TokenWish,
): number | undefined {
  const latest = (isAdmin(issuer) ? undefined : issuer.expiresAt) ?? Number.POSITIVE_INFINITY;
  const expiry = Math.ceil(Math.min(Date.now() + expiresIn * 1000, latest));
  return Number.isFinite(expiry) ? expiry : undefined;
}
