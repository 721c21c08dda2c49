import { type Credentials, personalSecretsOf, type ServerConfig, type Variables } from "@toolyard/config";
import { type Grant, Grants, ProtectedResource, usesOAuth } from "@toolyard/oauth-client";
import type { AccessCache } from "./access-cache.ts";
import type { PersonalSecrets, Secret } from "./personal-secrets.ts";

/** The holder of the OAuth grants that an admin has made for the whole team. */
export const EVERYONE = "everyone";

/** One person's secrets and OAuth grants. */
export interface Keyring {
  /** Two keyrings with the same key hold the same credentials. */
  key: string;
  secrets: Secret[];
  /** Gives nothing for a server that uses none of this person's credentials. */
  credentialsFor(server: ServerConfig): Credentials | undefined;
}

export const EMPTY_KEYRING: Keyring = { key: "", secrets: [], credentialsFor: () => undefined };

export type Keyrings = ReturnType<typeof createKeyrings>;

export function createKeyrings(
  cache: AccessCache,
  personalSecrets: PersonalSecrets,
  grants: Grants,
  variables: Variables,
) {
  function of(person: string): Promise<Keyring> {
    return cache.get(`keyring:${person}`, async () => {
      const [secrets, own, shared] = await Promise.all([
        personalSecrets.of(person),
        grants.of(person),
        grants.of(EVERYONE),
      ]);
      return {
        key: [...secrets.map(({ revision }) => revision), ...[...own, ...shared].map(({ id }) => id)].join(),
        secrets,
        credentialsFor: (server) => credentialsFor(server, person, secrets, { user: own, shared }),
      };
    });
  }

  function credentialsFor(
    server: ServerConfig,
    person: string,
    all: Secret[],
    grants: Record<"user" | "shared", Grant[]>,
  ): Credentials | undefined {
    const wanted = personalSecretsOf(server).map(({ name }) => name);
    const secrets = all.filter(({ name }) => wanted.includes(name));
    let grant: Credentials["grant"];
    if (usesOAuth(server) && grants[server.oauth.grant].some((one) => one.server === server.name)) {
      const { id } = Grants.among(grants[server.oauth.grant], new ProtectedResource(server, variables)) ?? {};
      if (id) grant = { holder: server.oauth.grant === "shared" ? EVERYONE : person, id };
    }
    const holder = secrets.length > 0 ? person : grant?.holder;
    if (holder === undefined) return undefined;
    return {
      holder,
      revision: secrets.map(({ revision }) => revision).join(),
      secrets: Object.fromEntries(secrets.map(({ name, value }) => [name, value])),
      grant,
    };
  }

  return { of };
}
