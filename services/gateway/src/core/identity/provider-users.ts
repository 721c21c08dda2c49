import { Failure } from "@toolyard/base";
import type { OidcSettings } from "@toolyard/config";
import { type Store, withLock } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";
import type { Profiles } from "./profiles.ts";
import { admit } from "./provider-admission.ts";
import type { ApplyChanges } from "./provider-changes.ts";
import type { Claims } from "./provider-claims.ts";
import { type Matches, matchUsers, subjectDigest } from "./provider-matching.ts";
import { type ProviderRecord, refusalOf, type User, type UserChange, type Users } from "./users.ts";

/** A replica may have cached a confirmation that is this much older than the stored one. */
const CACHE_MARGIN_MS = 60_000;
const RULES_KEY = "provider-rules";

interface ProviderUsersDeps {
  store: Store;
  cache: AccessCache;
  users: Users;
  profiles: Profiles;
  applyChanges: ApplyChanges;
}

type Access = Pick<User, "role" | "profiles" | "provider">;

export type ProviderUsers = ReturnType<typeof createProviderUsers>;

/** Keeps the identity provider's users in step with what it last said about them. */
export function createProviderUsers(deps: ProviderUsersDeps, settings: OidcSettings) {
  const { store, cache, users, profiles, applyChanges } = deps;
  const { issuer, user_claim: claim, groups: rules } = settings;

  /** Returns a function that works out a user's role and profiles from their record. */
  async function accessRules(): Promise<(record: ProviderRecord) => Access> {
    const fallback = await profiles.nameOrDefault(undefined);
    return (record) => {
      const provider = { ...record, groups: record.groups && [...new Set(record.groups)] };
      const { role, profiles: names, refusal } = admit(rules, provider);
      const getsDefault = fallback && role === "member" && names.length === 0 && !refusal;
      return { role, profiles: getsDefault ? [fallback] : names, provider: { ...provider, refusal } };
    };
  }

  /** Creates or updates the user whom the claims describe. Someone who is not let in is not created. */
  async function apply(claims: Claims): Promise<User> {
    const { user, changes } = await withLock(store, subjectDigest(issuer, claims.subject), () =>
      save(claims),
    );
    await applyChanges(changes);
    const overdueAt = Date.now() + CACHE_MARGIN_MS - settings.confirmation_timeout * 1000;
    if (changes.some(({ before }) => (before?.provider?.confirmedAt ?? Date.now()) < overdueAt))
      await cache.invalidate();
    return user;
  }

  async function save(claims: Claims): Promise<{ user: User; changes: UserChange[] }> {
    const [matches, accessOf] = await Promise.all([matchUsers(users, settings, claims), accessRules()]);
    const isDeactivated = matches.isDeactivated || undefined;
    const [user] = matches.own;
    if (!user) {
      const added = await add(claims, { ...accessOf(recordFrom(claims, undefined, matches)), isDeactivated });
      return { user: added, changes: [{ after: added }] };
    }
    const update = (current: User): User => {
      const { provider: before } = current;
      const record = recordFrom(claims, before, matches);
      const inherited = !current.scim && isDeactivated && { isDeactivated };
      if (claims.isFresh || claims.issuedAt >= (before?.changedAt ?? 0))
        return { ...current, ...accessOf(record), ...inherited };
      // An old token changes no rights, but a person's first one still says who they are.
      const isFirst = before && before.confirmedAt === undefined;
      return isFirst
        ? { ...current, provider: { ...before, identity: record.identity, confirmedAt: record.confirmedAt } }
        : current;
    };
    const changes = await Promise.all(matches.own.map(({ id }) => users.change(id, update)));
    return { user, changes: changes.flat() };
  }

  async function add(claims: Claims, access: Access & Pick<User, "isDeactivated">): Promise<User> {
    const refusal = refusalOf(access);
    if (refusal) throw new Failure("unauthenticated", refusal);
    for (const subject of claims.isFresh ? [] : [claims.subject, claims.sub]) {
      if (claims.issuedAt < Number((await store.get(`claimed:${subjectDigest(issuer, subject)}`)) ?? 0))
        throw new Failure("unauthenticated", "This token was issued before your user was removed.");
    }
    // Otherwise a person could choose the name of an approver who has not signed in yet.
    const { name, assignedLogin, sub } = claims;
    const isApprover = (await profiles.all()).some(({ approvers }) => approvers?.users.includes(name));
    return users.addNamedLike(
      name,
      { ...access, source: "oidc" },
      !isApprover || [assignedLogin, sub].includes(name),
    );
  }

  function recordFrom(
    claims: Claims,
    before: ProviderRecord | undefined,
    { scimGroups: fromScim }: Matches,
  ): ProviderRecord {
    const { subject, groups, issuedAt, isFresh } = claims;
    // Okta and Entra leave the claim out for someone who is in no group.
    const unlisted = before?.hasGroupsClaim ? [] : fromScim;
    const overflowed = fromScim.length > 0 ? fromScim : undefined;
    // A token's time has whole seconds, and Entra's is five minutes early.
    const time = isFresh ? Math.floor(Date.now() / 1000) * 1000 : issuedAt;
    // An access token often lacks what the ID token had.
    const login = claims.login ?? before?.login ?? claims.sub;
    return {
      identity: { issuer, claim, subject },
      login,
      assignedLogin: claims.assignedLogin ?? (login === claims.sub ? login : before?.assignedLogin),
      mailbox: claims.mailbox ?? before?.mailbox,
      groups: groups === "unknown" ? overflowed : (groups ?? unlisted),
      hasGroupsClaim: before?.hasGroupsClaim || Array.isArray(groups),
      changedAt: Math.max(time, before?.changedAt ?? 0),
      confirmedAt: isFresh ? Date.now() : Math.max(time, before?.confirmedAt ?? 0),
    };
  }

  /** Applies rules that have changed since the last start to what the provider last said about everyone. */
  async function applyNewRules(): Promise<void> {
    const text = JSON.stringify(rules);
    if ((await store.get(RULES_KEY)) === text) return;
    const accessOf = await accessRules();
    // The groups of a user from format 1 are not known until they come back.
    const update = (user: User): User =>
      user.provider && (user.provider.identity || user.provider.confirmedAt === undefined)
        ? { ...user, ...accessOf(user.provider) }
        : user;
    const changes: UserChange[] = [];
    for await (const { id, provider } of users.stored.find("all", ""))
      if (provider) changes.push(...(await users.change(id, update)));
    await applyChanges(changes);
    await store.set(RULES_KEY, text);
  }

  /** Records the removal, so that a token that was issued before it cannot create the user again. */
  async function rememberRemoval({ id, provider }: User): Promise<void> {
    if (!provider) return;
    const digest = provider.identity
      ? subjectDigest(provider.identity.issuer, provider.identity.subject)
      : id;
    await store.set(`claimed:${digest}`, String(Date.now()));
  }

  return { accessRules, apply, applyNewRules, rememberRemoval };
}
