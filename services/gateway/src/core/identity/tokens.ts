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

export type Tokens = ReturnType<typeof createTokens>;

export function createTokens(store: Store, cache: AccessCache) {
  /** Oldest first. */
  async function all(): Promise<Token[]> {
    const tokens: Token[] = (await store.list("token:")).map(({ value }) => JSON.parse(value));
    return tokens.sort((a, b) => a.createdAt - b.createdAt);
  }

  async function find(id: string): Promise<Token | undefined> {
    const key = `token:${id}`;
    const token = await cache.get<Token | null>(key, async () =>
      JSON.parse((await store.get(key)) ?? "null"),
    );
    return token && Date.now() < (token.expiresAt ?? Number.POSITIVE_INFINITY) ? token : undefined;
  }

  /** Finds the token that a secret belongs to. `digest` is the digest of that secret. */
  async function check(secret: string, digest: Buffer): Promise<Token | undefined> {
    const [, id] = TOKEN_FORMAT.exec(secret) ?? [];
    const token = id === undefined ? undefined : await find(id);
    return token && timingSafeEqual(Buffer.from(token.digest), digest) ? token : undefined;
  }

  function create(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    // Without the lock, requests that come together could all pass the limit.
    return withLock(store, `tokens:${fields.owner}`, () => add(fields));
  }

  async function revoke(tokens: Token[]): Promise<void> {
    await Promise.all(tokens.map(({ id }) => store.delete(`token:${id}`)));
    await cache.invalidate();
  }

  async function add(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    if ((await all()).filter(({ owner }) => owner === fields.owner).length >= MAX_TOKENS_EACH) {
      throw new Failure("conflict", `The limit of ${MAX_TOKENS_EACH} tokens is reached. Revoke one first.`);
    }
    const id = randomBytes(8).toString("hex");
    const secret = `ty_${id}_${randomBytes(32).toString("base64url")}`;
    const token = { ...fields, id, digest: digestOf(secret).toString(), createdAt: Date.now() };
    const ttlMs = token.expiresAt && token.expiresAt - Date.now();
    await store.set(`token:${id}`, JSON.stringify(token), ttlMs);
    return { token, secret };
  }

  return { all, find, check, create, revoke };
}
