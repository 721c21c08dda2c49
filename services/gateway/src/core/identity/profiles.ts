import { Failure, messageOf } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { ConfigError, type ProfileRules } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import { update } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import { type Precondition, versionOf } from "../versions.ts";
import type { AccessCache } from "./access-cache.ts";

const KEY = "profiles";
const MAX_PROFILES = 500;

export interface Profile extends ProfileRules {
  name: string;
  source: "settings" | "api";
  /** Marks a copy whose `allow` and `models` include those of its holder's other profiles. */
  isCombined?: true;
}

/** The profile of a member who has none, or whose profile was removed. */
export const NO_ACCESS: Profile = { name: "", source: "settings", allow: [], deny: [], pins: [] };

export function hasFilters({ filters }: ProfileRules): boolean {
  return filters !== undefined;
}

/** Adds a narrowing profile to a caller's profiles, unless they are narrowed by it already. */
export function narrowed(profiles: readonly Profile[], by: Profile): readonly Profile[] {
  return profiles.some(({ name, isCombined }) => name === by.name && !isCombined)
    ? profiles
    : [...profiles, by];
}

/** The profiles from the settings and from the API. The settings win where both have the same name. */
export class Profiles {
  /** Features add checks here. A check rejects a profile that asks for something which is not set up. */
  readonly checks: Array<(name: string, rules: ProfileRules) => Promise<void>> = [checkConditions];
  readonly #combined = new LRUCache<string, { from: Profile[]; copies: Profile[] }>({ max: 1000 });
  #configured = new Map<string, Profile>();
  readonly #store: Store;
  readonly #cache: AccessCache;

  constructor(store: Store, cache: AccessCache, settings: Map<string, ProfileRules>) {
    this.setConfigured(settings);
    this.#store = store;
    this.#cache = cache;
  }

  setConfigured(settings: Map<string, ProfileRules>): void {
    this.#configured = new Map(
      [...settings].map(([name, rules]) => [name, { ...rules, name, source: "settings" }]),
    );
  }

  async all(): Promise<Profile[]> {
    return [
      ...this.#configured.values(),
      ...(await this.#readStored()).filter(({ name }) => !this.#configured.has(name)),
    ];
  }

  async find(name: string): Promise<Profile | undefined> {
    return this.#configured.get(name) ?? (await this.#readStored()).find((profile) => profile.name === name);
  }

  async get(name: string): Promise<Profile> {
    const profile = await this.find(name);
    if (profile) return profile;
    const names = (await this.all()).map((other) => other.name);
    throw new Failure("not_found", `There is no profile "${name}".${suggest(name, names)}`);
  }

  /**
   * One person's profiles. A tool must pass each of them, so each is given what the others allow. If one has
   * been removed, its denials are unknown, and the person is allowed nothing.
   */
  async heldTogether(names: readonly string[]): Promise<Profile[]> {
    const stored = names.every((name) => this.#configured.has(name)) ? [] : await this.#readStored();
    const found = names.map(
      (name) => this.#configured.get(name) ?? stored.find((profile) => profile.name === name) ?? NO_ACCESS,
    );
    if (found.length < 2) return found;
    if (found.includes(NO_ACCESS)) return [NO_ACCESS, ...found.filter((one) => one !== NO_ACCESS)];
    const key = names.join(" ");
    const known = this.#combined.get(key);
    if (known?.from.every((profile, index) => profile === found[index])) return known.copies;
    const allow = [...new Set(found.flatMap((profile) => profile.allow))];
    const models = [...new Set(found.flatMap((profile) => profile.models ?? []))];
    const copies = found.map((profile): Profile => ({ ...profile, allow, models, isCombined: true }));
    this.#combined.set(key, { from: found, copies });
    return copies;
  }

  /** The profile for a new user or service: the one that was asked for, or else `default` if it exists. */
  async nameOrDefault(asked: string | undefined): Promise<string | undefined> {
    return (await (asked === undefined ? this.find("default") : this.get(asked)))?.name;
  }

  async check(name: string, rules: ProfileRules): Promise<void> {
    for (const check of this.checks) await check(name, rules);
  }

  async put(name: string, rules: ProfileRules, precondition: Precondition): Promise<Profile> {
    await this.check(name, rules);
    const profile: Profile = { ...rules, name, source: "api" };
    await this.#replace(name, [profile], precondition);
    return profile;
  }

  async remove(name: string, precondition: Precondition): Promise<void> {
    await this.get(name);
    await this.#replace(name, [], precondition);
  }

  #readStored(): Promise<Profile[]> {
    return this.#cache.get(KEY, async () => JSON.parse((await this.#store.get(KEY)) ?? "[]"));
  }

  async #replace(name: string, by: Profile[], precondition: Precondition): Promise<void> {
    if (this.#configured.has(name))
      throw new Failure("conflict", `Profile "${name}" is in config.yaml. Change it there.`);
    await update(this.#store, KEY, (stored = "[]") => {
      const before: Profile[] = JSON.parse(stored);
      const current = before.find((other) => other.name === name);
      precondition(current && versionOf(current));
      const profiles = [...before.filter((other) => other !== current), ...by];
      if (profiles.length <= MAX_PROFILES) return JSON.stringify(profiles);
      throw new Failure("conflict", `The limit of ${MAX_PROFILES} profiles is reached. Remove one first.`);
    });
    await this.#cache.invalidate();
  }
}

async function checkConditions(name: string, { rules = [] }: ProfileRules): Promise<void> {
  for (const { when } of rules) {
    // The import is lazy, so that a gateway with no rules does not load CEL.
    const { compile } = await import("./conditions.ts");
    try {
      compile(when);
    } catch (error) {
      throw new ConfigError(
        `Profile "${name}" has a rule that is not valid CEL, "${when}": ${messageOf(error)}`,
      );
    }
  }
}
