import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { OPERATOR, SERVICE_PREFIX } from "../../core/identity/authenticator.ts";
import {
  isAdmin,
  latestExpiryFrom,
  ownProfileNames,
  type Principal,
  requireScope,
  SCOPES,
} from "../../core/identity/principal.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { Tokens } from "../../core/identity/tokens.ts";
import { scopesOf, type User, type Users } from "../../core/identity/users.ts";
import { UserName } from "./user-routes.ts";

const MAX_LIFE_SECONDS = 100 * 365 * 86_400;

export const NewToken = z.strictObject({
  user: z.string().optional().describe("The default is yourself."),
  service: UserName.optional().describe(
    "Makes it a service's token. Tokens of one service share its jobs and secrets.",
  ),
  label: z.string().max(200).optional(),
  scopes: z.array(z.enum(SCOPES)).min(1).default(["call"]),
  profile: z.string().optional().describe("Narrows what its user may use."),
  expiresIn: z
    .number()
    .positive()
    .max(MAX_LIFE_SECONDS)
    .optional()
    .describe("Seconds. The default is never."),
});

type CreateTokenInput = z.infer<typeof NewToken>;

export interface IssueTokenDeps {
  users: Users;
  tokens: Tokens;
  profiles: Profiles;
}

/** An admin issues any token. Others issue only their own, with no more scopes or time than they have. */
export async function issueToken(
  { users, tokens, profiles }: IssueTokenDeps,
  issuer: Principal,
  input: CreateTokenInput,
): ReturnType<Tokens["create"]> {
  const scopes = [...new Set(input.scopes)];
  const self = await users.find(issuer.id);
  if (!isAdmin(issuer)) requireOwnToken(issuer, self, input);
  if (input.user !== undefined && input.service !== undefined)
    throw new Failure("invalid", "A token is for a user or for a service, not both.");

  const profile = input.profile === undefined ? undefined : await profiles.nameOrDefault(input.profile);
  const parent = await tokens.signInBehind(issuer.credential);
  const fields = { label: input.label, scopes, profile, parent, expiresAt: expiryOf(issuer, input) };
  if (input.service !== undefined) {
    const fallback = scopes.includes("admin") ? undefined : await profiles.nameOrDefault(undefined);
    return tokens.create({ ...fields, owner: SERVICE_PREFIX + input.service, profile: profile ?? fallback });
  }
  if (input.user === undefined && issuer.person === OPERATOR)
    return tokens.create({ ...fields, owner: OPERATOR });
  const user = input.user === undefined ? self : await users.getByName(input.user);
  if (!user) throw new Failure("invalid", "Name the user or the service that the token is for.");
  if (scopes.some((scope) => !scopesOf(user).includes(scope))) {
    throw new Failure("invalid", `"${user.name}" is a member, so their tokens cannot have the admin scope.`);
  }
  return tokens.create({
    ...fields,
    owner: user.id,
    isGranted: isAdmin(issuer) && user.role === "member" && user.profiles.length === 0,
  });
}

function requireOwnToken(
  issuer: Principal,
  self: User | undefined,
  { user, service, scopes }: CreateTokenInput,
): void {
  // An AI client's token lacks `approve`, so one that has leaked cannot make another that outlives it.
  requireScope(issuer, "approve");
  const isOwn = self && service === undefined && (user ?? self.name) === self.name;
  const isNarrowed = issuer.profiles.length > ownProfileNames(issuer).length;
  if (!isOwn || isNarrowed) requireScope(issuer, "admin");
  for (const scope of scopes) requireScope(issuer, scope);
}

function expiryOf(
  issuer: Principal,
  { expiresIn = Number.POSITIVE_INFINITY }: CreateTokenInput,
): number | undefined {
  const latest = latestExpiryFrom(issuer) ?? Number.POSITIVE_INFINITY;
  const expiry = Math.ceil(Math.min(Date.now() + expiresIn * 1000, latest));
  return Number.isFinite(expiry) ? expiry : undefined;
}
