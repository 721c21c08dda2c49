import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { Collection, type Page, type PageOptions, type Store, UNCHANGED, withLock } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";
import type { Principal, Scope } from "./principal.ts";
import type { Mailbox } from "./provider-claims.ts";

export const USER_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.@+-]{0,127}$/u;
export const MAX_PROFILES_EACH = 20;
export const ROLES = ["admin", "member"] as const;

const MAX_USERS = 10_000;
/** A misspelt name is compared with this many users at most. */
const MAX_SUGGESTED = 1000;
/** The start-up tokens have these names in the audit log. */
const RESERVED = ["admin", "client"];

export interface User {
  /** An id is never reused, so a new user of the same name inherits nothing. */
  id: string;
  name: string;
  role: (typeof ROLES)[number];
  profiles: string[];
  createdAt: number;
  source: "api" | "oidc";
  /** A disabled user keeps what they own, but none of their tokens or sign-ins work. */
  isDisabled?: boolean;
  /** The same, but set and lifted by SCIM. */
  isDeactivated?: boolean;
  /** Every user whose source is `oidc` has this. */
  provider?: ProviderRecord;
  /** The attributes that SCIM has sent. */
  scim?: { userName: string; externalId?: string };
  /** The SCIM groups that they are in: for each one's id, the names by which a rule can refer to it. */
  scimGroups?: Record<string, string[]>;
}

/** What the identity provider last said about a user. */
export interface ProviderRecord {
  /** Absent until they first sign in. `claim` is the `user_claim` that was set then. */
  identity?: { issuer: string; claim?: string; subject: string };
  login?: string;
  assignedLogin?: string;
  mailbox?: Mailbox;
  /** Absent if they are unknown. */
  groups?: string[];
  /** Whether a token has ever listed their groups. If none has, their groups are those from SCIM. */
  hasGroupsClaim?: boolean;
  /** Why they are not let in. */
  refusal?: string;
  /** A token that was issued before this time changes nothing. */
  changedAt: number;
  /** When the provider last confirmed them. Absent for someone whom only SCIM has named. */
  confirmedAt?: number;
}

export interface UserChange {
  before?: User;
  after: User;
}

export type RoleAndProfiles = Pick<User, "role" | "profiles">;

export function scopesOf({ role }: RoleAndProfiles): Scope[] {
  return role === "admin" ? ["call", "approve", "admin"] : ["call", "approve"];
}

/** How the API and the audit log give a user's profiles: one name, a list of several, or nothing. */
export function profileField({ profiles }: RoleAndProfiles): string | string[] | undefined {
  return profiles.length > 1 ? profiles : profiles[0];
}

type UserIndex = "all" | "name" | "admins" | "alias" | "scimGroup";

export function usersIn(store: Store): Collection<User, UserIndex> {
  return new Collection<User, UserIndex>(store, {
    name: "users",
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: {
      all: () => "",
      name: ({ name }) => foldName(name),
      admins: ({ role }) => (role === "admin" ? "" : []),
      alias: aliasesOf,
      scimGroup: ({ scimGroups = {} }) => Object.keys(scimGroups),
    },
  });
}

/** The name by which the identity provider knows the user. */
export function loginOf({ name, provider, scim }: User): string {
  return scim?.userName ?? provider?.assignedLogin ?? provider?.login ?? name;
}

export const loginAlias = (login: string): string => `login ${login.toLowerCase()}`;
export const subjectAlias = (subject: string): string => `subject ${subject}`;

/** The values by which a token or SCIM can refer to the user. */
export function aliasesOf(user: User): string[] {
  const logins = [loginOf(user), user.provider?.assignedLogin, user.provider?.login];
  const subjects = [user.provider?.identity?.subject, user.scim?.externalId];
  return [
    ...logins.flatMap((login) => (login ? loginAlias(login) : [])),
    ...subjects.flatMap((subject) => (subject ? subjectAlias(subject) : [])),
  ];
}

/** Why none of the user's credentials work, apart from a confirmation that is overdue. */
export function refusalOf({ isDisabled, isDeactivated, provider }: Partial<User>): string | undefined {
  if (isDisabled) return "Your account is disabled. An admin can enable it.";
  return isDeactivated ? "Your account has been deactivated at the identity provider." : provider?.refusal;
}

export class Users {
  /** Features add listeners here, to remove what a user owns. `by` is the admin who removes the user. */
  readonly removalListeners: Array<(user: User, by: Principal) => Promise<void>> = [];
  /** Features add listeners here, to end what a user has running when they are disabled or removed. */
  readonly disableListeners: Array<(user: User, by: Principal) => Promise<unknown>> = [];
  readonly #users: ReturnType<typeof usersIn>;
  readonly #store: Store;
  readonly #cache: AccessCache;

  constructor(store: Store, cache: AccessCache) {
    this.#store = store;
    this.#cache = cache;
    this.#users = usersIn(store);
  }

  /** Oldest first. */
  page(options: PageOptions<User>): Promise<Page<User>> {
    return this.#users.page("all", "", options);
  }

  find(id: string): Promise<User | undefined> {
    return this.#cache.get(`user:${id}`, () => this.#users.get(id));
  }

  findByName(name: string): Promise<User | undefined> {
    return this.#cache.get(
      `user-named:${name}`,
      async () => (await this.#users.all("name", foldName(name)))[0],
    );
  }

  async getByName(name: string): Promise<User> {
    const user = await this.findByName(name);
    if (user) return user;
    const names = (await this.page({ limit: MAX_SUGGESTED })).items.map((other) => other.name);
    throw new Failure("not_found", `There is no user "${name}".${suggest(name, names)}`);
  }

  /** Reads of the store itself, which pass the cache by. */
  get stored(): Pick<ReturnType<typeof usersIn>, "get" | "find" | "all" | "count"> {
    return this.#users;
  }

  /** The users who have any of these aliases, oldest first. */
  withAliases(aliases: string[]): Promise<User[]> {
    return this.#users.all("alias", [...new Set(aliases)]);
  }

  async add(name: string, access: RoleAndProfiles): Promise<User> {
    const user = await this.#create({ id: newId(), ...access, source: "api" }, [name]);
    if (user) return user;
    throw new Failure("conflict", `The name "${name}" is taken.`);
  }

  /** Adds a user whom the identity provider has named. If that name is taken or not allowed, they get a similar one. */
  async addNamedLike(
    wanted: string,
    fields: Omit<User, "id" | "name" | "createdAt">,
    isAllowed = true,
  ): Promise<User> {
    const id = newId();
    const name = wanted.replace(/[^\p{L}\p{N}_.@+-]+/gu, "-").slice(0, 120);
    const names = [...(isAllowed && name === wanted ? [name] : []), `${name}-${id.slice(-6)}`, id];
    const user = await this.#create(
      { id, ...fields },
      names.filter((one) => USER_NAME.test(one)),
    );
    if (user) return user;
    throw new Failure("conflict", `The name "${wanted}" is taken.`);
  }

  async update({ id }: User, changes: Partial<RoleAndProfiles & Pick<User, "isDisabled">>): Promise<void> {
    await this.change(id, (user) => ({ ...user, ...changes }));
    await this.#cache.invalidate();
  }

  /** Resolves with the change, if there was one. Replicas may miss it for a while unless the cache is invalidated. */
  async change(id: string, edit: (user: User) => User): Promise<UserChange[]> {
    let changes: UserChange[] = [];
    await this.#users.change(id, (before) => {
      const after = before && edit(before);
      changes = after && JSON.stringify(after) !== JSON.stringify(before) ? [{ before, after }] : [];
      return changes[0]?.after ?? UNCHANGED;
    });
    return changes;
  }

  async disable(user: User, by: Principal): Promise<void> {
    // Access ends first, so that the user cannot start new work meanwhile.
    await this.update(user, { isDisabled: true });
    await this.endWork(user, by);
  }

  async endWork(user: User, by: Principal): Promise<void> {
    for (const listener of this.disableListeners) await listener(user, by);
  }

  async remove(user: User, by: Principal): Promise<void> {
    await this.disable(user, by);
    // The user goes last, so that a removal that fails can be repeated.
    await Promise.all(this.removalListeners.map((listener) => listener(user, by)));
    await this.#users.delete(user.id);
    await this.#cache.invalidate();
  }

  /** Adds a user under the first of the names that is free. */
  async #create(fields: Omit<User, "name" | "createdAt">, names: string[]): Promise<User | undefined> {
    const users = this.#users;
    // Without the lock, two requests could take the same name, or both pass the limit.
    const user = await withLock(this.#store, "users", async () => {
      for (const name of names) {
        if (RESERVED.includes(foldName(name)) || (await users.count("name", foldName(name))) > 0) continue;
        if ((await users.count("all", "")) < MAX_USERS)
          return users.add({ ...fields, name, createdAt: Date.now() });
        throw new Failure("conflict", `The limit of ${MAX_USERS} users is reached. Remove one first.`);
      }
      return undefined;
    });
    await this.#cache.invalidate();
    return user;
  }
}

function newId(): string {
  return `u${randomBytes(9).toString("hex")}`;
}

/** Names that differ only in case or in Unicode form are the same name. */
export function foldName(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}
