import { Failure } from "@toolyard/base";
import { type Store, withLock } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Audit } from "../../core/identity/audit.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { ApplyChanges } from "../../core/identity/provider-changes.ts";
import type { ProviderUsers } from "../../core/identity/provider-users.ts";
import {
  aliasesOf,
  loginAlias,
  loginOf,
  subjectAlias,
  type User,
  type Users,
} from "../../core/identity/users.ts";
import { attributesOf, type UserAttributes } from "./user-attributes.ts";

export interface ScimUsersDeps {
  store: Store;
  users: Users;
  profiles: Profiles;
  providerUsers?: ProviderUsers;
  applyChanges: ApplyChanges;
  audit: Audit;
  log: Logger;
}

export type ScimUsers = ReturnType<typeof createScimUsers>;

/** SCIM's users are Toolyard's own, so the provider also finds those who were here before SCIM was set up. */
export function createScimUsers(deps: ScimUsersDeps) {
  const { store, users, profiles, providerUsers, applyChanges, audit, log } = deps;

  async function get(id: string): Promise<User> {
    const user = await users.stored.get(id);
    if (user) return user;
    throw new Failure("not_found", "There is no user with this id.");
  }

  /** A provider expects one match, so of a person's several users this gives the one that it knows, or else the oldest. */
  async function find(
    userName: string | undefined,
    externalId: string | undefined,
  ): Promise<User | undefined> {
    const alias = userName === undefined ? subjectAlias(externalId ?? "") : loginAlias(userName);
    const found = (await users.withAliases([alias])).filter(
      (user) =>
        (userName === undefined || (loginAlias(loginOf(user)) === alias && !hasChosenLogin(user))) &&
        (externalId === undefined || attributesOf(user).externalId === externalId),
    );
    return found.find(({ scim }) => scim) ?? found.find(({ provider }) => provider) ?? found[0];
  }

  /** The users who may be the same person, such as a local one with their name. A deactivation reaches these too. */
  async function namesakesOf(user: User, moreAliases: string[] = []): Promise<User[]> {
    const found = await users.withAliases([...aliasesOf(user), ...moreAliases]);
    return found.filter(({ id, scim }) => !scim && id !== user.id);
  }

  /** Those of them who are known to be the same person, and so share their groups. */
  async function othersOf(user: User): Promise<User[]> {
    const subject = user.provider?.identity?.subject;
    return (await namesakesOf(user)).filter(
      ({ provider: { identity, assignedLogin = "" } = { changedAt: 0 } }) => {
        if (!identity) return false;
        if (subject !== undefined) return identity.subject === subject;
        return (
          identity.subject === user.scim?.externalId ||
          loginAlias(assignedLogin) === loginAlias(loginOf(user))
        );
      },
    );
  }

  function create(attributes: UserAttributes, by: Principal): Promise<User> {
    const { userName, externalId } = attributes;
    return withLock(store, "scim-users", async () => {
      const [named, identified] = [await find(userName, undefined), await find(undefined, externalId ?? "")];
      if (named?.scim) throw taken(userName);
      const known = identified && !identified.scim ? identified : named;
      const { id } = known ?? (await add(userName, by));
      return change(id, () => ({ active: true, ...attributes }), by);
    });
  }

  async function add(userName: string, by: Principal): Promise<User> {
    const accessOf = await providerUsers?.accessRules();
    const fallback = await profiles.nameOrDefault(undefined);
    const local = { role: "member" as const, profiles: fallback === undefined ? [] : [fallback] };
    const access = accessOf?.({ groups: [], changedAt: 0 }) ?? local;
    const after = await users.addNamedLike(userName, { ...access, source: accessOf ? "oidc" : "api" });
    await applyChanges([{ after }], by);
    return after;
  }

  async function change(
    id: string,
    edit: (before: UserAttributes) => UserAttributes,
    by: Principal,
  ): Promise<User> {
    const before = await get(id);
    const { userName, externalId = "", active = !before.isDeactivated } = edit(attributesOf(before));
    const namesake = await find(userName, undefined);
    if (namesake?.scim && namesake.id !== id) throw taken(userName);
    requireSamePerson(before, externalId);
    // The namesakes go first, so that a request that fails halfway does the rest when it is repeated.
    if (active === Boolean(before.isDeactivated)) {
      const namesakes = await namesakesOf(before, [loginAlias(userName), subjectAlias(externalId)]);
      await setActive(namesakes, active, by);
      if (!active && namesakes.length === 0 && before.provider) warnUnmatched(before);
    }
    const changes = await users.change(id, (user) => {
      const { active = !user.isDeactivated, ...scim } = edit(attributesOf(user));
      return { ...user, scim, isDeactivated: !active || undefined };
    });
    await applyChanges(changes, by);
    return changes[0]?.after ?? before;
  }

  async function remove(id: string, by: Principal): Promise<void> {
    const user = await get(id);
    if (!user.isDeactivated) await setActive(await namesakesOf(user), false, by);
    await users.remove(user, by);
    await audit.recordChange(by, "user.remove", user.name);
  }

  async function setActive(people: User[], isActive: boolean, by: Principal): Promise<void> {
    const mark = (user: User): User => ({ ...user, isDeactivated: !isActive || undefined });
    await applyChanges((await Promise.all(people.map(({ id }) => users.change(id, mark)))).flat(), by);
  }

  function warnUnmatched({ name, provider }: User): void {
    if (provider?.identity) return;
    const advice = "If they have, under another user, have the provider send their id as externalId.";
    log.warn({ user: name }, `SCIM deactivated a user who has never signed in. ${advice}`);
  }

  return { get, find, othersOf, create, change, remove };
}

/** Whether the user is known only by a login that they may have picked in order to be taken for someone else. */
function hasChosenLogin({ scim, provider }: User): boolean {
  return !scim && provider?.identity !== undefined && provider.assignedLogin === undefined;
}

/** A provider finds users by name, so it would give a leaver's tokens and secrets to a newcomer with that name. */
function requireSamePerson({ name, scim, provider, isDeactivated }: User, externalId: string): void {
  if (
    !isDeactivated ||
    !externalId ||
    !scim?.externalId ||
    [scim.externalId, provider?.identity?.subject].includes(externalId)
  )
    return;
  throw new Failure(
    "conflict",
    `"${name}" was deactivated under another externalId. Remove that user first.`,
  );
}

function taken(userName: string): Failure {
  return new Failure("conflict", `The userName "${userName}" is taken.`);
}
