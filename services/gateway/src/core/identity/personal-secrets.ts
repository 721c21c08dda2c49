import { randomUUID } from "node:crypto";
import { Failure } from "@toolyard/base";
import type { Vault } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";

const SECRETS = "secrets:";

const MAX_SECRETS = 100;

export interface Secret {
  name: string;
  value: string;
  /** Changes with the value, and identifies it where the value itself must not appear. */
  revision: string;
  setAt: number;
}

/** Each person's values for `${user:NAME}`, sealed. */
export class PersonalSecrets {
  readonly #vault: Vault;
  readonly #cache: AccessCache;

  constructor(vault: Vault, cache: AccessCache) {
    this.#vault = vault;
    this.#cache = cache;
  }

  async of(person: string): Promise<Secret[]> {
    return (await this.#vault.read<Secret[]>(SECRETS + person)) ?? [];
  }

  set(person: string, name: string, value: string): Promise<void> {
    return this.#change(person, (secrets) => {
      if (secrets.some((secret) => secret.name === name && secret.value === value)) return secrets;
      const others = secrets.filter((secret) => secret.name !== name);
      if (others.length < MAX_SECRETS)
        return [...others, { name, value, revision: randomUUID(), setAt: Date.now() }];
      throw new Failure("conflict", `The limit of ${MAX_SECRETS} secrets is reached. Remove one first.`);
    });
  }

  remove(person: string, name: string): Promise<void> {
    return this.#change(person, (secrets) => {
      if (!secrets.some((secret) => secret.name === name))
        throw new Failure("not_found", `You have no secret "${name}".`);
      return secrets.filter((secret) => secret.name !== name);
    });
  }

  clear(person: string): Promise<void> {
    return this.#change(person, () => []);
  }

  async #change(person: string, change: (secrets: Secret[]) => Secret[]): Promise<void> {
    await this.#vault.change<Secret[]>(SECRETS + person, (secrets = []) => {
      const next = change(secrets);
      return next.length > 0 ? next : undefined;
    });
    await this.#cache.invalidate();
  }
}
