import type { Settings, Variables } from "@toolyard/config";
import { Grants } from "@toolyard/oauth-client";
import type { Store, Vault } from "@toolyard/store";
import { AccessCache } from "./access-cache.ts";
import { Identities } from "./identities.ts";
import { Keyrings } from "./keyrings.ts";
import { Profiles } from "./profiles.ts";
import type { Provider } from "./provider.ts";
import { Secrets } from "./secrets.ts";
import type { StartUpTokens } from "./start-up-tokens.ts";
import { Tokens } from "./tokens.ts";
import { Users } from "./users.ts";

/** Who there is, what each may use, and what each holds. */
export interface Team {
  cache: AccessCache;
  users: Users;
  tokens: Tokens;
  profiles: Profiles;
  provider?: Provider;
  identities: Identities;
  secrets: Secrets;
  grants: Grants;
  keyrings: Keyrings;
}

export interface TeamOptions {
  store: Store;
  vault: Vault;
  settings: Settings;
  variables: Variables;
  startUpTokens: StartUpTokens;
  /** Off for a single command, which has no use for the identity provider. */
  longLived: boolean;
}

export async function openTeam({
  store,
  vault,
  settings,
  variables,
  startUpTokens,
  longLived,
}: TeamOptions): Promise<Team> {
  const cache = new AccessCache(store);
  const oidc = longLived ? settings.oidc : undefined;
  const people = {
    users: new Users(store, cache),
    tokens: new Tokens(store, cache),
    profiles: new Profiles(store, cache, settings.profiles),
    // Loaded here, so that a Toolyard with no provider does not pay for it.
    provider: oidc && new (await import("./provider.ts")).Provider(oidc, settings.serve.publicUrl, variables),
  };
  const secrets = new Secrets(vault, cache);
  const grants = new Grants(store, vault, () => cache.announce());
  return {
    ...people,
    cache,
    identities: new Identities(people, startUpTokens),
    secrets,
    grants,
    keyrings: new Keyrings(cache, secrets, grants, variables),
  };
}
