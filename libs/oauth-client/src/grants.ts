import { type Store, type Vault, withLock } from "@toolyard/store";
import type { Issuer } from "./metadata.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { REQUEST_MS } from "./ssrf-guard.ts";

export interface Client {
  client_id: string;
  /** Of a client that we registered. A configured one's stays in its variable. */
  client_secret?: string;
  client_secret_expires_at?: number;
  token_endpoint_auth_method?: string;
}

export interface Tokens {
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** A little before the expiry. */
  renewAt?: number;
}

/** One sign-in. Its tokens go to its server's address and its issuer, and nowhere else. */
export interface Grant {
  /** It stays the same through refreshes. */
  id: string;
  server: string;
  address: string;
  issuer: Issuer;
  /** Whether the server was public when its issuer was found, and so the issuer must be. */
  isPublic: boolean;
  client: Client;
  resource?: string;
  scopes: string[];
  /** The scopes that the server has since asked for. */
  lacks?: string[];
  tokens: Tokens;
  /** When it was last refreshed because the server had refused a token that seemed good. */
  replacedAt?: number;
}

/** Each holder's grants, sealed. A holder is a person, or everyone. */
export class Grants {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #announce: () => Promise<void>;

  /** `announce` is awaited whenever a grant has come or gone. */
  constructor(store: Store, vault: Vault, announce: () => Promise<void>) {
    this.#store = store;
    this.#vault = vault;
    this.#announce = announce;
  }

  static among(grants: Grant[], { name, address }: ProtectedResource): Grant | undefined {
    return grants.find((grant) => grant.server === name && grant.address === address);
  }

  async of(holder: string): Promise<Grant[]> {
    return (await this.#vault.read<Grant[]>(`grants:${holder}`)) ?? [];
  }

  async find(holder: string, id: string): Promise<Grant | undefined> {
    return (await this.of(holder)).find((grant) => grant.id === id);
  }

  /** Replaces any that the holder has for that server. */
  async add(holder: string, grant: Grant): Promise<void> {
    await this.#change(holder, (grants) => [
      ...grants.filter(({ server }) => server !== grant.server),
      grant,
    ]);
    await this.#announce();
  }

  /** Changes a grant, unless it has been removed or refreshed since it was read. */
  amend(holder: string, read: Grant, changes: Partial<Grant>): Promise<void> {
    return this.#change(holder, (grants) =>
      grants.map((grant) => (isUnchanged(grant, read) ? { ...grant, ...changes } : grant)),
    );
  }

  /** Removes a grant, unless it has been refreshed since it was read. */
  async remove(holder: string, read: Grant): Promise<void> {
    await this.#change(holder, (grants) => grants.filter((grant) => !isUnchanged(grant, read)));
    await this.#announce();
  }

  async clear(holder: string): Promise<void> {
    await this.#change(holder, () => []);
    await this.#announce();
  }

  /** Reads a grant and works on it while no other process does. */
  locked<T>(holder: string, id: string, work: (grant: Grant | undefined) => Promise<T>): Promise<T> {
    return withLock(this.#store, `grant:${id}`, async () => work(await this.find(holder, id)), {
      waitMs: 2 * REQUEST_MS,
    });
  }

  async #change(holder: string, change: (grants: Grant[]) => Grant[]): Promise<void> {
    await this.#vault.change<Grant[]>(`grants:${holder}`, (grants = []) => {
      const next = change(grants);
      return next.length > 0 ? next : undefined;
    });
  }
}

function isUnchanged(grant: Grant, read: Grant): boolean {
  return (
    grant.id === read.id &&
    grant.tokens.access === read.tokens.access &&
    grant.tokens.refresh === read.tokens.refresh
  );
}
