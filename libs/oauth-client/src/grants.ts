import { type Store, type Vault, withLock } from "@toolyard/store";
import { z } from "zod";
import type { Issuer } from "./metadata.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { REQUEST_TIMEOUT_MS } from "./ssrf-guard.ts";

const PREFIX = "grants:";

/** An OAuth client, in the form of an issuer's reply to a registration. */
export const Client = z.object({
  client_id: z.string().min(1),
  /** Only a registered client's secret is stored. A configured client's stays in its environment variable. */
  client_secret: z.string().min(1).optional().catch(undefined),
  client_secret_expires_at: z.number().optional().catch(undefined),
  token_endpoint_auth_method: z.string().optional().catch(undefined),
});
export type Client = z.infer<typeof Client>;

export interface Tokens {
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** When to refresh the access token, which is a little before it expires. */
  renewAt?: number;
}

/** The result of one sign-in. Its tokens are sent only to its server's address and to its issuer. */
export interface Grant {
  /** The id stays the same when the tokens are refreshed. */
  id: string;
  server: string;
  address: string;
  issuer: Issuer;
  /** Whether the server had a public address at sign-in. If so, the issuer must have one too. */
  isPublic: boolean;
  client: Client;
  resource?: string;
  scopes: string[];
  /** The scopes that the server has asked for since the sign-in. */
  lacks?: string[];
  tokens: Tokens;
  /** When the grant was last refreshed because the server refused an unexpired token. */
  replacedAt?: number;
}

/** Stores each holder's grants, sealed. A holder is one person, or the whole team for a shared grant. */
export class Grants {
  /** These are called with the holder after any change to their grants. */
  readonly changeListeners: Array<(holder: string) => void> = [];
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #onChange: () => Promise<void>;

  /** `onChange` is awaited whenever a grant has been added or removed. */
  constructor(store: Store, vault: Vault, onChange: () => Promise<void>) {
    this.#store = store;
    this.#vault = vault;
    this.#onChange = onChange;
  }

  static among(grants: Grant[], { name, address }: ProtectedResource): Grant | undefined {
    return grants.find((grant) => grant.server === name && grant.address === address);
  }

  async of(holder: string): Promise<Grant[]> {
    return (await this.#vault.read<Grant[]>(PREFIX + holder)) ?? [];
  }

  /** Yields, in batches, everyone who holds a grant. */
  async *holders(): AsyncGenerator<string[]> {
    for await (const entries of this.#store.scan(PREFIX))
      yield entries.map(({ key }) => key.slice(PREFIX.length));
  }

  async find(holder: string, id: string): Promise<Grant | undefined> {
    return (await this.of(holder)).find((grant) => grant.id === id);
  }

  /** Replaces any grant that the holder has for the same server. */
  async add(holder: string, grant: Grant): Promise<void> {
    await this.#change(holder, (grants) => [
      ...grants.filter(({ server }) => server !== grant.server),
      grant,
    ]);
    await this.#onChange();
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
    await this.#onChange();
  }

  async clear(holder: string): Promise<void> {
    await this.#change(holder, () => []);
    await this.#onChange();
  }

  /** Reads a grant and works on it while no other process does. */
  locked<T>(holder: string, id: string, work: (grant: Grant | undefined) => Promise<T>): Promise<T> {
    return withLock(this.#store, `grant:${id}`, async () => work(await this.find(holder, id)), {
      waitMs: 2 * REQUEST_TIMEOUT_MS,
    });
  }

  async #change(holder: string, change: (grants: Grant[]) => Grant[]): Promise<void> {
    await this.#vault.change<Grant[]>(PREFIX + holder, (grants = []) => {
      const next = change(grants);
      return next.length > 0 ? next : undefined;
    });
    for (const listener of this.changeListeners) listener(holder);
  }
}

function isUnchanged(grant: Grant, read: Grant): boolean {
  return (
    grant.id === read.id &&
    grant.tokens.access === read.tokens.access &&
    grant.tokens.refresh === read.tokens.refresh
  );
}
