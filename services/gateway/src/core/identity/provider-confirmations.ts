import { Failure, isFailure, messageOf } from "@toolyard/base";
import { type Store, type Vault, withLock } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";
import type { AccessCache } from "./access-cache.ts";
import type { Audit } from "./audit.ts";
import type { OidcProvider } from "./oidc-provider.ts";
import { PROVIDER } from "./provider-changes.ts";
import type { ProviderUsers } from "./provider-users.ts";
import type { User, Users } from "./users.ts";

const DEFAULT_TIMEOUT_SECONDS = 86_400;
const REFRESH_MS = 5 * 60_000;
const RETRY_MS = 60_000;

interface ConfirmationsDeps {
  store: Store;
  vault: Vault;
  cache: AccessCache;
  users: Users;
  provider?: OidcProvider;
  providerUsers?: ProviderUsers;
  timeoutSeconds?: number;
  audit: Audit;
  log: Logger;
}

export type Confirmations = ReturnType<typeof createConfirmations>;

/** Shuts out the provider's users once it stops confirming them, and asks it again with their refresh tokens. */
export function createConfirmations(deps: ConfirmationsDeps) {
  const { store, vault, cache, users, provider, providerUsers, audit, log } = deps;
  const timeoutMs = (deps.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const refreshMs = Math.min(REFRESH_MS, timeoutMs / 3);
  const attempts = new LRUCache<string, { startedAt: number; done: Promise<void> }>({ max: 10_000 });
  let isProviderDown = false;

  const keyOf = (id: string): string => `provider-refresh:${id}`;
  const ageOf = ({ provider: record }: User): number => Date.now() - (record?.confirmedAt ?? Date.now());

  function isDue(user: User): boolean {
    return user.provider !== undefined && ageOf(user) >= refreshMs;
  }

  /** Resolves with the user as they are after a refresh. Someone who is active is refreshed with no wait. */
  async function confirm(user: User): Promise<User | undefined> {
    let attempt = attempts.get(user.id);
    if (!attempt || Date.now() - attempt.startedAt >= Math.min(RETRY_MS, refreshMs)) {
      attempt = { startedAt: Date.now(), done: tryToRefresh(user) };
      attempts.set(user.id, attempt);
    }
    if (ageOf(user) < (isProviderDown ? timeoutMs : 2 * refreshMs)) return user;
    await attempt.done;
    const current = await users.find(user.id);
    if (!current || ageOf(current) < timeoutMs) return current;
    throw new Failure(
      "unauthenticated",
      "The identity provider has not confirmed your account lately. Sign in at this gateway's /sign-in, and your tokens will work again.",
    );
  }

  async function tryToRefresh({ id, name }: User): Promise<void> {
    try {
      // A provider may end a sign-in whose refresh token is used twice, so the replicas take turns.
      if (provider && (await vault.read(keyOf(id))))
        await withLock(store, keyOf(id), () => refresh(provider, id));
    } catch (error) {
      isProviderDown = true;
      log.warn({ user: name }, `could not be confirmed. ${messageOf(error)}`);
    }
  }

  async function refresh(from: OidcProvider, id: string): Promise<void> {
    const [user, token] = await Promise.all([users.stored.get(id), vault.read<string>(keyOf(id))]);
    if (!user || !token || !isDue(user)) return;
    try {
      await providerUsers?.apply(await from.refresh(token, (next) => keep(id, next)));
    } catch (error) {
      if (!isFailure(error, "unauthenticated")) throw error;
      await withdraw(user, messageOf(error));
    }
    isProviderDown = false;
  }

  /** The provider has refused, so only a new sign-in or a newer token lets the user in again. */
  async function withdraw({ id, name }: User, reason: string): Promise<void> {
    const changedAt = Math.floor(Date.now() / 1000) * 1000;
    await users.change(id, (user) => ({
      ...user,
      provider: { ...user.provider, changedAt, confirmedAt: 0 },
    }));
    await cache.invalidate();
    await forget(id);
    await audit.recordChange(PROVIDER, "user.unconfirm", name, { reason });
  }

  function keep(id: string, refreshToken: string): Promise<void> {
    return vault.write(keyOf(id), refreshToken);
  }

  function forget(id: string): Promise<void> {
    return store.delete(keyOf(id));
  }

  return { isDue, confirm, keep, forget, isOverdue: (user: User): boolean => ageOf(user) >= timeoutMs };
}
