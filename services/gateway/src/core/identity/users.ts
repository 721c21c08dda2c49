import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { type Store, update } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { AccessCache } from "./access-cache.ts";
import { type CachedList, createCachedList } from "./cached-list.ts";
import type { Principal, Scope } from "./principal.ts";

export const USER_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.@+-]{0,127}$/u;
export const ROLES = ["admin", "member"] as const;

const MAX_USERS = 10_000;
/** The start-up tokens have these names in the audit log. */
const RESERVED = ["admin", "client"];

export interface User {
  /** An id is never reused, so a new user of the same name inherits nothing. */
  id: string;
  name: string;
  role: (typeof ROLES)[number];
  profile?: string;
  createdAt: number;
  source: "api" | "oidc";
}

export type RoleAndProfile = Pick<User, "role" | "profile">;

export function scopesOf({ role }: RoleAndProfile): Scope[] {
  return role === "admin" ? ["call", "approve", "admin"] : ["call", "approve"];
}

export class Users {
  /** Features add listeners here, to remove what a user owns. `by` is the admin who removes the user. */
  readonly removalListeners: Array<(user: User, by: Principal) => Promise<void>> = [];
  readonly #list: CachedList<User>;
  readonly #indexes = new WeakMap<User[], Map<string, User>>();
  readonly #claimTimes = new LRUCache<string, number>({ max: MAX_USERS });
  readonly #store: Store;

  constructor(store: Store, cache: AccessCache) {
    this.#store = store;
    this.#list = createCachedList(store, cache, "users", MAX_USERS);
  }

  all(): Promise<User[]> {
    return this.#list.read();
  }

  async find(id: string): Promise<User | undefined> {
    const users = await this.all();
    const index = this.#indexes.get(users) ?? new Map(users.map((user) => [user.id, user]));
    this.#indexes.set(users, index);
    return index.get(id);
  }

  async getByName(name: string): Promise<User> {
    const users = await this.all();
    const user = users.find((candidate) => isSameName(candidate.name, name));
    if (user) return user;
    const names = users.map((other) => other.name);
    throw new Failure("not_found", `There is no user "${name}".${suggest(name, names)}`);
  }

  async add(name: string, access: RoleAndProfile): Promise<User> {
    const id = `u${randomBytes(9).toString("hex")}`;
    const user: User = { id, name, ...access, source: "api", createdAt: Date.now() };
    await this.#list.change((users) => {
      if (isTaken(name, users)) throw new Failure("conflict", `The name "${name}" is taken.`);
      return [...users, user];
    });
    return user;
  }

  /**
   * Creates or updates a user from the identity provider's claims, unless newer claims have been seen. It
   * matches by id, and never takes over another user of the same name.
   */
  async syncFromProvider(
    id: string,
    wantedName: string,
    access: RoleAndProfile,
    claimedAt: number,
  ): Promise<User | undefined> {
    const known = await this.find(id);
    const isSame = known?.role === access.role && known.profile === access.profile;
    if (isSame && claimedAt <= (this.#claimTimes.get(id) ?? -1)) return known;
    if ((await this.#saveClaimTime(id, claimedAt)) > claimedAt || isSame) return known;
    await this.#list.change((users) => {
      if (users.some((user) => user.id === id))
        return users.map((user) => (user.id === id ? { ...user, ...access } : user));
      const name = [wantedName, `${wantedName}-${id.slice(-6)}`].find(
        (one) => USER_NAME.test(one) && !isTaken(one, users),
      );
      return [...users, { id, name: name ?? id, ...access, source: "oidc", createdAt: Date.now() }];
    });
    return this.find(id);
  }

  update({ id }: User, changes: Partial<RoleAndProfile>): Promise<void> {
    return this.#list.change((users) =>
      users.map((user) => (user.id === id ? { ...user, ...changes } : user)),
    );
  }

  /** A JWT that was issued before the removal cannot create the user again. */
  async remove(user: User, by: Principal): Promise<void> {
    const { id, source } = user;
    // The user goes last, so that a removal that fails can be repeated.
    await Promise.all(this.removalListeners.map((listener) => listener(user, by)));
    if (source === "oidc") await this.#saveClaimTime(id, Date.now());
    await this.#list.change((users) => users.filter((other) => other.id !== id));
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

function isSameName(a: string, b: string): boolean {
  return a.normalize("NFKC").toLowerCase() === b.normalize("NFKC").toLowerCase();
}

function isTaken(name: string, users: User[]): boolean {
  return [...RESERVED, ...users.map((user) => user.name)].some((taken) => isSameName(taken, name));
}
