import { Failure } from "@toolyard/base";
import { type Store, withLock } from "@toolyard/store";
import type { Audit } from "../../core/identity/audit.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { ApplyChanges } from "../../core/identity/provider-changes.ts";
import type { ProviderUsers } from "../../core/identity/provider-users.ts";
import {
  aliasesOf,
  foldName,
  loginAlias,
  loginOf,
  subjectAlias,
  type User,
  type UserChange,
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
}

export type ScimUsers = ReturnType<typeof createScimUsers>;

/** SCIM's users are Toolyard's own, so the provider also finds those who were here before SCIM was set up. */
export function createScimUsers({
  store,
  users,
  profiles,
  providerUsers,
  applyChanges,
  audit,
}: ScimUsersDeps) {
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
        (userName === undefined || foldName(loginOf(user)) === foldName(userName)) &&
        (externalId === undefined || attributesOf(user).externalId === externalId),
    );
    return found.find(({ scim }) => scim) ?? found.find(({ provider }) => provider) ?? found[0];
  }

  /** The person's other users, such as a local one with their name. What SCIM says about one holds for these too. */
  async function othersOf(...versions: User[]): Promise<User[]> {
    const found = await users.withAliases(versions.flatMap(aliasesOf));
    return found.filter(({ id, scim }) => !scim && id !== versions[0]?.id);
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
    const { userName } = edit(attributesOf(before));
    const namesake = await find(userName, undefined);
    if (namesake?.scim && namesake.id !== id) throw taken(userName);
    const changes = await users.change(id, (user) => {
      const { active = !user.isDeactivated, ...scim } = edit(attributesOf(user));
      return { ...user, scim, isDeactivated: !active || undefined };
    });
    const after = changes[0]?.after ?? before;
    await applyChanges([...changes, ...(await markOthers([before, after], after.isDeactivated))], by);
    return after;
  }

  async function remove(id: string, by: Principal): Promise<void> {
    const user = await get(id);
    await applyChanges(await markOthers([user], true), by);
    await users.remove(user, by);
    await audit.recordChange(by, "user.remove", user.name);
  }

  async function markOthers(versions: User[], isDeactivated: boolean | undefined): Promise<UserChange[]> {
    const others = await othersOf(...versions);
    return (
      await Promise.all(others.map(({ id }) => users.change(id, (user) => ({ ...user, isDeactivated }))))
    ).flat();
  }

  return { get, find, othersOf, create, change, remove };
}

function taken(userName: string): Failure {
  return new Failure("conflict", `The userName "${userName}" is taken.`);
}
