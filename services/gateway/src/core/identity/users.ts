import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import {
  Collection,
  type Page,
  type PageOptions,
  type Store,
  UNCHANGED,
  update,
  withLock,
} from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { AccessCache } from "./access-cache.ts";
import type { Principal, Scope } from "./principal.ts";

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
}

export type RoleAndProfiles = Pick<User, "role" | "profiles">;

export function scopesOf({ role }: RoleAndProfiles): Scope[] {
  return role === "admin" ? ["call", "approve", "admin"] : ["call", "approve"];
}

/** How the API and the audit log give a user's profiles: one name, a list of several, or nothing. */
export function profileField({ profiles }: RoleAndProfiles): string | string[] | undefined {
  return profiles.length > 1 ? profiles : profiles[0];
}

export function usersIn(store: Store): Collection<User, "all" | "name"> {
  return new Collection<User, "all" | "name">(store, {
    name: "users",
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { all: () => "", name: ({ name }) => foldName(name) },
  });
}

export class Users {
  /** Features add listeners here, to remove what a user owns. `by` is the admin who removes the user. */
  readonly removalListeners: Array<(user: User, by: Principal) => Promise<void>> = [];
  /** Features add listeners here, to end what a user has running when they are disabled or removed. */
  readonly disableListeners: Array<(user: User, by: Principal) => Promise<unknown>> = [];
  readonly #users: ReturnType<typeof usersIn>;
  readonly #claimTimes = new LRUCache<string, number>({ max: MAX_USERS });
  readonly #store: Store;
  readonly #cache: AccessCache;

  constructor(store: Store, cache: AccessCache) {
    this.#store = store;
    this.#cache = cache;
    this.#users = usersIn(store);
  }

  /** Oldest first. */
  page(options: PageOptions): Promise<Page<User>> {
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

  async add(name: string, access: RoleAndProfiles): Promise<User> {
    const id = `u${randomBytes(9).toString("hex")}`;
    const user = await this.#create({ id, ...access, source: "api" }, [name]);
    if (user) return user;
    throw new Failure("conflict", `The name "${name}" is taken.`);
  }

  /**
   * Creates or updates a user from the identity provider's claims, unless newer claims have been seen. It
   * matches by id, and never takes over another user of the same name.
   */
  async syncFromProvider(
    id: string,
    wantedName: string,
    access: RoleAndProfiles,
    claimedAt: number,
  ): Promise<User | undefined> {
    const known = await this.find(id);
    const isSame = known?.role === access.role && known.profiles.join() === access.profiles.join();
    if (isSame && claimedAt <= (this.#claimTimes.get(id) ?? -1)) return known;
    if ((await this.#saveClaimTime(id, claimedAt)) > claimedAt || isSame) return known;
    const names = [wantedName, `${wantedName}-${id.slice(-6)}`].filter((name) => USER_NAME.test(name));
    const user = known ?? (await this.#create({ id, ...access, source: "oidc" }, [...names, id]));
    if (user && (user.role !== access.role || user.profiles.join() !== access.profiles.join()))
      await this.update(user, access);
    return this.find(id);
  }

  async update({ id }: User, changes: Partial<RoleAndProfiles & Pick<User, "isDisabled">>): Promise<void> {
    await this.#users.change(id, (user) => (user ? { ...user, ...changes } : UNCHANGED));
    await this.#cache.invalidate();
  }

  async disable(user: User, by: Principal): Promise<void> {
    // Access ends first, so that the user cannot start new work meanwhile.
    await this.update(user, { isDisabled: true });
    for (const listener of this.disableListeners) await listener(user, by);
  }

  /** A JWT that was issued before the removal cannot create the user again. */
  async remove(user: User, by: Principal): Promise<void> {
    const { id, source } = user;
    await this.disable(user, by);
    // The user goes last, so that a removal that fails can be repeated.
    await Promise.all(this.removalListeners.map((listener) => listener(user, by)));
    if (source === "oidc") await this.#saveClaimTime(id, Date.now());
    await this.#users.delete(id);
    await this.#cache.invalidate();
  }

  /** Adds a user under the first of the names that is free, unless one with that id exists. */
  async #create(fields: Omit<User, "name" | "createdAt">, names: string[]): Promise<User | undefined> {
    const users = this.#users;
    // Without the lock, two requests could take the same name, or both pass the limit.
    const user = await withLock(this.#store, "users", async () => {
      const existing = await users.get(fields.id);
      if (existing) return existing;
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

  /** Resolves with the time of the newest claims, or removal, that is known for the user. */
  async #saveClaimTime(id: string, time: number): Promise<number> {
    const latest = Number(
      await update(this.#store, `claimed:${id}`, (stored) => String(Math.max(Number(stored ?? 0), time))),
    );
    this.#claimTimes.set(id, latest);
    return latest;
  }
}

/** Names that differ only in case or in Unicode form are the same name. */
function foldName(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}
