import { randomBytes } from "node:crypto";
import { Failure, idleTurn } from "@toolyard/base";
import { Collection, withLock } from "@toolyard/store";
import { z } from "zod";
import type { Principal } from "../../core/identity/principal.ts";
import { foldName, type User, type UserChange } from "../../core/identity/users.ts";
import type { ScimUsers, ScimUsersDeps } from "./users.ts";

const MAX_GROUPS = 1000;

export interface Group {
  id: string;
  displayName: string;
  externalId?: string;
  createdAt: number;
}

/** A group as the provider wants it to be. `members` are users' ids. */
export interface GroupContent extends Pick<Group, "displayName" | "externalId"> {
  members: Set<string>;
}

export type ScimGroups = ReturnType<typeof createScimGroups>;

/** The groups that the provider has pushed. Each user's record lists the groups that they are in. */
export function createScimGroups(deps: ScimUsersDeps, scimUsers: ScimUsers) {
  const { store, users, providerUsers, applyChanges, audit } = deps;
  const stored = new Collection<Group, "all" | "name">(store, {
    name: "scim-groups",
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { all: () => "", name: ({ displayName }) => foldName(displayName) },
  });
  const locked = <Result>(work: () => Promise<Result>): Promise<Result> =>
    withLock(store, "scim-groups", work);

  async function get(id: string): Promise<Group> {
    const group = await stored.get(id);
    if (group) return group;
    throw new Failure("not_found", "There is no group with this id.");
  }

  function membersOf({ id }: Group): Promise<User[]> {
    return users.stored.all("scimGroup", id);
  }

  /** The ids of the groups that a user is in. */
  async function idsOf(userId: string): Promise<string[]> {
    return Object.keys((await users.stored.get(userId))?.scimGroups ?? {});
  }

  function create(content: GroupContent, by: Principal): Promise<Group> {
    return locked(async () => {
      if ((await stored.count("all", "")) >= MAX_GROUPS)
        throw new Failure("too_large", `The limit of ${MAX_GROUPS} groups is reached. Push fewer.`);
      const group = { id: `g${randomBytes(9).toString("hex")}`, displayName: "", createdAt: Date.now() };
      return save(group, () => content, by);
    });
  }

  function change(id: string, edit: (before: GroupContent) => GroupContent, by: Principal): Promise<Group> {
    return locked(async () => save(await get(id), edit, by));
  }

  function remove(id: string, by: Principal): Promise<void> {
    return locked(async () => {
      const group = await save(await get(id), (before) => ({ ...before, members: new Set() }), by);
      await stored.delete(id);
      await audit.recordChange(by, "group.remove", group.displayName);
    });
  }

  async function save(
    before: Group,
    edit: (before: GroupContent) => GroupContent,
    by: Principal,
  ): Promise<Group> {
    const had = new Map((await membersOf(before)).map(({ id, scimGroups }) => [id, scimGroups?.[before.id]]));
    const { displayName, externalId, members } = edit({ ...before, members: new Set(had.keys()) });
    if ((await stored.all("name", foldName(displayName))).some(({ id }) => id !== before.id))
      throw new Failure("conflict", `The displayName "${displayName}" is taken.`);
    const group = { ...before, displayName, externalId };
    await stored.put(group);

    const names = ruleNamesOf(group);
    const changes: UserChange[] = [];
    try {
      for (const id of new Set([...had.keys(), ...members])) {
        const wanted = members.has(id) ? names : undefined;
        if (JSON.stringify(wanted) !== JSON.stringify(had.get(id)))
          changes.push(...(await setMembership(id, group.id, wanted)));
      }
    } finally {
      await applyChanges(changes, by);
    }
    await audit.recordChange(by, "group.set", displayName, { members: members.size });
    return group;
  }

  /** With no names, the user leaves the group. An id that is no user's is passed over, since a user may just have been removed. */
  async function setMembership(
    userId: string,
    groupId: string,
    names: string[] | undefined,
  ): Promise<UserChange[]> {
    await idleTurn();
    const [member, accessOf] = [await users.stored.get(userId), await providerUsers?.accessRules()];
    if (!member) return [];
    const { [groupId]: lost = [], ...kept } = member.scimGroups ?? {};
    const scimGroups = names ? { ...kept, [groupId]: names } : kept;
    const regroup = (user: User): User => {
      if (!user.provider || !accessOf) return user;
      const others = user.provider.groups?.filter((name) => !lost.includes(name)) ?? [];
      const groups = [...others, ...(names ?? [])];
      return { ...user, ...accessOf({ ...user.provider, groups, changedAt: Date.now() }) };
    };
    const own = await users.change(userId, (user) => regroup({ ...user, scimGroups }));
    const others = await Promise.all(
      (await scimUsers.othersOf(member)).map(({ id }) => users.change(id, regroup)),
    );
    return [...own, ...others.flat()];
  }

  return { stored, get, membersOf, idsOf, create, change, remove };
}

/** Okta's tokens name a group by its name, and Entra's by its id. A group's owner could rename it to another's id. */
function ruleNamesOf({ displayName, externalId }: Group): string[] {
  const looksLikeId = z.guid().safeParse(displayName).success;
  return [...(looksLikeId ? [] : [displayName]), ...(externalId === undefined ? [] : [externalId])];
}
