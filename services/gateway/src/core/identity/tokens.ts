import { randomBytes, timingSafeEqual } from "node:crypto";
import { Failure } from "@toolyard/base";
import { digestOf } from "@toolyard/http-server";
import { type Store, withLock } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";
import type { Scope } from "./principal.ts";

const TOKEN_FORMAT = /^ty_([\da-f]{16})_[\w-]{43}$/;
const MAX_TOKENS_EACH = 100;

/** A personal or service token, as it is stored. */
export interface Token {
  id: string;
  /** A secret has 256 random bits, so a fast hash is enough. */
  digest: string;
  /** A user's id, or `service:` and a name. */
  owner: string;
  label?: string;
  scopes: Scope[];
  profile?: string;
  /** Whether an admin chose the profile. Only then does it give access to a member who has no profile. */
  isGranted?: boolean;
  createdAt: number;
  expiresAt?: number;
}

type TokenFields = Omit<Token, "id" | "digest" | "createdAt">;

export class Tokens {
  readonly #store: Store;
  readonly #cache: AccessCache;

  constructor(store: Store, cache: AccessCache) {
    this.#store = store;
    this.#cache = cache;
  }

  /** Oldest first. */
  async all(): Promise<Token[]> {
    const tokens: Token[] = (await this.#store.list("token:")).map(({ value }) => JSON.parse(value));
    return tokens.sort((a, b) => a.createdAt - b.createdAt);
  }

  async find(id: string): Promise<Token | undefined> {
    const key = `token:${id}`;
    const token = await this.#cache.get<Token | null>(key, async () =>
      JSON.parse((await this.#store.get(key)) ?? "null"),
    );
    return token && Date.now() < (token.expiresAt ?? Number.POSITIVE_INFINITY) ? token : undefined;
  }

  /** Finds the token that a secret belongs to. `digest` is the digest of that secret. */
  async check(secret: string, digest: Buffer): Promise<Token | undefined> {
    const [, id] = TOKEN_FORMAT.exec(secret) ?? [];
    const token = id === undefined ? undefined : await this.find(id);
    return token && timingSafeEqual(Buffer.from(token.digest), digest) ? token : undefined;
  }

  create(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    // Without the lock, requests that come together could all pass the limit.
    return withLock(this.#store, `tokens:${fields.owner}`, () => this.#add(fields));
  }

  async revoke(tokens: Token[]): Promise<void> {
    await Promise.all(tokens.map(({ id }) => this.#store.delete(`token:${id}`)));
    await this.#cache.invalidate();
  }

  async #add(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    if ((await this.all()).filter(({ owner }) => owner === fields.owner).length >= MAX_TOKENS_EACH) {
      throw new Failure("conflict", `The limit of ${MAX_TOKENS_EACH} tokens is reached. Revoke one first.`);
    }
    const id = randomBytes(8).toString("hex");
    const secret = `ty_${id}_${randomBytes(32).toString("base64url")}`;
    const token = { ...fields, id, digest: digestOf(secret).toString(), createdAt: Date.now() };
    await this.#store.set(
      `token:${id}`,
      JSON.stringify(token),
      token.expiresAt && token.expiresAt - Date.now(),
    );
    return { token, secret };
  }
}
