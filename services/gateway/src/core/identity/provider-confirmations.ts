import { Failure, isFailure, messageOf, upToEntries } from "@toolyard/base";
import { type Store, type Vault, withLock } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";
import type { AccessCache } from "./access-cache.ts";
import type { Audit } from "./audit.ts";
import type { OidcProvider } from "./oidc-provider.ts";
import { PROVIDER } from "./provider-changes.ts";
import { backdatingAt } from "./provider-claims.ts";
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

interface Attempt {
  startedAt: number;
  /** It never rejects. */
  done: Promise<void>;
  hasFailed?: boolean;
  /** Whether the attempt just before this one failed. If so, nobody waits for this one. */
  isRetry: boolean;
}

export type Confirmations = ReturnType<typeof createConfirmations>;

/** Shuts out the provider's users once it stops confirming them, and asks it again with their refresh tokens. */
export function createConfirmations(deps: ConfirmationsDeps) {
  const { store, vault, cache, users, provider, providerUsers, audit, log } = deps;
  const timeoutMs = (deps.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const refreshMs = Math.min(REFRESH_MS, timeoutMs / 3);
  const attempts = new LRUCache<string, Attempt>(upToEntries(10_000));

  const keyOf = (id: string): string => `provider-refresh:${id}`;
  const ageOf = ({ provider: record }: User): number => Date.now() - (record?.confirmedAt ?? Date.now());

  function isDue(user: User): boolean {
    return user.provider !== undefined && ageOf(user) >= refreshMs;
  }

  /** Resolves with the user as they are after a refresh. A member who is active does not wait for it. */
  async function confirm(user: User): Promise<User | undefined> {
    const { done, isRetry } = attemptFor(user);
    // An admin waits, because one request of theirs can make a token that outlasts them.
    const patienceMs = user.role === "admin" ? 0 : 2 * refreshMs;
    if (ageOf(user) < (isRetry ? timeoutMs : patienceMs)) return user;
    await done;
    const current = await users.find(user.id);
    if (!current || ageOf(current) < timeoutMs) return current;
    throw new Failure(
      "unauthenticated",
      "The identity provider has not confirmed your account lately. Sign in at this gateway's /sign-in, and your tokens will work again.",
    );
  }

  function attemptFor({ id, name }: User): Attempt {
    const last = attempts.get(id);
    const sinceLast = Date.now() - (last?.startedAt ?? 0);
    if (last && sinceLast < Math.min(RETRY_MS, refreshMs)) return last;
    const attempt: Attempt = {
      startedAt: Date.now(),
      isRetry: last?.hasFailed === true && sinceLast < 2 * RETRY_MS,
      done: refreshInTurn(id).catch((error) => {
        attempt.hasFailed = true;
        log.warn({ user: name }, `could not be confirmed. ${messageOf(error)}`);
      }),
    };
    attempts.set(id, attempt);
    return attempt;
  }

  /** A provider may end a sign-in whose refresh token is used twice, so the replicas take turns. */
  async function refreshInTurn(id: string): Promise<void> {
    if (provider && (await vault.read(keyOf(id))))
      await withLock(store, keyOf(id), () => refresh(provider, id));
  }

  async function refresh(from: OidcProvider, id: string): Promise<void> {
    const [user, token] = await Promise.all([users.stored.get(id), vault.read<string>(keyOf(id))]);
    if (!user || !token || !isDue(user)) return;
    try {
      await providerUsers?.apply(await from.refresh(token, (next) => keep(id, next)));
    } catch (error) {
      if (!isFailure(error, "unauthenticated")) throw error;
      await withdraw(user, messageOf(error), from.settings.issuer);
    }
  }

  /** The provider has refused, so only a new sign-in or a newer token lets the user in again. */
  async function withdraw(
    { id, name, provider: record }: User,
    reason: string,
    issuer: string,
  ): Promise<void> {
    const now = Math.floor(Date.now() / 1000) * 1000 - backdatingAt(issuer);
    const changedAt = Math.max(now, (record?.changedAt ?? 0) + 1);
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
