import { hash } from "node:crypto";
import type { OidcSettings } from "@toolyard/config";
import type { Claims } from "./provider-claims.ts";
import { aliasesOf, loginAlias, subjectAlias, type User, type Users } from "./users.ts";

export interface Matches {
  /** The person's users, with the one that this token stands for first. Format 1 could give a person two. */
  own: User[];
  /** The names of the groups that SCIM has put them in. */
  scimGroups: string[];
  isDeactivated: boolean;
}

/** In format 1, this was the id of the user who had this `sub`. */
export function subjectDigest(issuer: string, subject: string): string {
  return `o${hash("sha256", JSON.stringify([issuer, subject]), "hex").slice(0, 32)}`;
}

/** Finds the users whom claims are about. A local user is never taken over, nor is one who is known to be someone else. */
export async function matchUsers(
  users: Users,
  { issuer, user_claim: claim }: OidcSettings,
  claims: Claims,
): Promise<Matches> {
  const { subject, usualSubject, sub, login = sub, assignedLogin = sub } = claims;
  // These prove who someone is, the surest first. A login that they chose proves nothing.
  const proofs = [subjectAlias(subject), subjectAlias(usualSubject), loginAlias(assignedLogin)];
  const aliases = [...proofs, loginAlias(login)];
  const [found, bySub, byUsualSubject] = await Promise.all([
    users.withAliases(aliases),
    users.stored.get(subjectDigest(issuer, sub)),
    users.stored.get(subjectDigest(issuer, usualSubject)),
  ]);

  function isSamePerson({ provider: { identity } = { changedAt: 0 } }: User): boolean {
    if (identity?.issuer !== issuer) return false;
    // Someone who signed in before `user_claim` was set is known by their usual subject.
    return identity.claim === claim
      ? identity.subject === subject
      : !identity.claim && identity.subject === usualSubject;
  }
  const fromFormat1 = (user: User | undefined): User[] =>
    user && (!user.provider?.identity || isSamePerson(user)) ? [user] : [];
  const known = [...fromFormat1(bySub), ...found.filter(isSamePerson), ...fromFormat1(byUsualSubject)];
  const own = [...new Map(known.map((user) => [user.id, user])).values()];

  const possible = found.filter((user) => !user.provider?.identity || isSamePerson(user));
  const proven = proofs.flatMap((proof) => possible.filter((user) => aliasesOf(user).includes(proof)));
  const awaited = proven.filter(({ provider }) => provider && provider.confirmedAt === undefined);
  return {
    own: own.length > 0 ? own : awaited.slice(0, 1),
    scimGroups: [...own, ...proven].flatMap(({ scimGroups = {} }) => Object.values(scimGroups).flat()),
    isDeactivated: possible.some((user) => user.scim && user.isDeactivated),
  };
}
