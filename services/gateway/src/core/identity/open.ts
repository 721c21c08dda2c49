import type { Settings, Variables } from "@toolyard/config";
import { Grants } from "@toolyard/oauth-client";
import type { Sealer, Store } from "@toolyard/store";
import { Vault } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { AccessCache } from "./access-cache.ts";
import { AccessRechecker } from "./access-rechecker.ts";
import { Audit } from "./audit.ts";
import { createAuthenticator } from "./authenticator.ts";
import { moveIdentityFromFormat1 } from "./format-1.ts";
import { createKeyrings } from "./keyrings.ts";
import { createPersonalSecrets } from "./personal-secrets.ts";
import { Profiles } from "./profiles.ts";
import { createChangeApplier } from "./provider-changes.ts";
import { createConfirmations } from "./provider-confirmations.ts";
import { createProviderUsers } from "./provider-users.ts";
import { loadTokens } from "./start-up-tokens.ts";
import { createTokens } from "./tokens.ts";
import { Users } from "./users.ts";

interface IdentityOptions {
  store: Store;
  sealer: Sealer;
  settings: Settings;
  variables: Variables;
  suppliedTokens: { admin?: string; client?: string };
  /** False for a single command, which has no use for the identity provider. */
  longLived: boolean;
  log: Logger;
}

/** Builds the parts that know who may call, what they may use and which credentials they hold. */
export async function openIdentity(options: IdentityOptions) {
  const { store, sealer, settings, variables, suppliedTokens, longLived, log } = options;
  const startUpTokens = await loadTokens(store, sealer, suppliedTokens);
  await moveIdentityFromFormat1(store);
  const accessCache = new AccessCache(store);
  const oidc = longLived ? settings.oidc : undefined;
  const accounts = {
    users: new Users(store, accessCache),
    tokens: createTokens(store, accessCache),
    profiles: new Profiles(store, accessCache, settings.profiles),
    // The import is lazy, so that a gateway with no provider does not load its libraries.
    provider:
      oidc &&
      new (await import("./oidc-provider.ts")).OidcProvider(oidc, settings.serve.publicUrl, variables),
  };
  const audit = new Audit();
  const vault = new Vault(store, sealer);
  const applyChanges = createChangeApplier(accounts.users, accessCache, audit);
  const parts = { ...accounts, store, vault, cache: accessCache, audit, log, applyChanges };
  const providerUsers = settings.oidc && createProviderUsers(parts, settings.oidc);
  const timeoutSeconds = settings.oidc?.confirmation_timeout;
  const confirmations = createConfirmations({ ...parts, providerUsers, timeoutSeconds });
  accounts.users.removalListeners.push(
    ({ id }) => confirmations.forget(id),
    async (user) => providerUsers?.rememberRemoval(user),
  );
  const secrets = createPersonalSecrets(vault, accessCache);
  const grants = new Grants(store, vault, () => accessCache.invalidate());
  return {
    ...accounts,
    startUpTokens,
    accessCache,
    providerUsers,
    confirmations,
    applyChanges,
    authenticator: createAuthenticator({ ...accounts, providerUsers, confirmations }, startUpTokens),
    rechecker: new AccessRechecker(accessCache),
    secrets,
    grants,
    keyrings: createKeyrings(accessCache, secrets, grants, variables),
    audit,
  };
}
