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

export type PersonalSecrets = ReturnType<typeof createPersonalSecrets>;

/** Each person's values for `${user:NAME}`, sealed. */
export function createPersonalSecrets(vault: Vault, cache: AccessCache) {
  async function of(person: string): Promise<Secret[]> {
    return (await vault.read<Secret[]>(SECRETS + person)) ?? [];
  }

  function set(person: string, name: string, value: string): Promise<void> {
    return changeSecrets(person, (secrets) => {
      if (secrets.some((secret) => secret.name === name && secret.value === value)) return secrets;
      const others = secrets.filter((secret) => secret.name !== name);
      if (others.length < MAX_SECRETS)
        return [...others, { name, value, revision: randomUUID(), setAt: Date.now() }];
      throw new Failure("conflict", `The limit of ${MAX_SECRETS} secrets is reached. Remove one first.`);
    });
  }

  function remove(person: string, name: string): Promise<void> {
    return changeSecrets(person, (secrets) => {
      if (!secrets.some((secret) => secret.name === name))
        throw new Failure("not_found", `You have no secret "${name}".`);
      return secrets.filter((secret) => secret.name !== name);
    });
  }

  function clear(person: string): Promise<void> {
    return changeSecrets(person, () => []);
  }

  async function changeSecrets(person: string, change: (secrets: Secret[]) => Secret[]): Promise<void> {
    await vault.change<Secret[]>(SECRETS + person, (secrets = []) => {
      const next = change(secrets);
      return next.length > 0 ? next : undefined;
    });
    await cache.invalidate();
  }

  return { of, set, remove, clear };
}
