import { randomBytes, timingSafeEqual } from "node:crypto";
import { Failure } from "@toolyard/base";
import { digestOf } from "@toolyard/http-server";
import { Collection, type Page, type PageOptions, type Store, UNCHANGED, withLock } from "@toolyard/store";
import type { AccessCache } from "./access-cache.ts";
import type { Scope } from "./principal.ts";

const TOKEN_FORMAT = /^ty_([\da-f]{16})_[\w-]{43}$/;
const MAX_TOKENS_EACH = 100;
/** A token's last use is stored at most this often. */
const USE_PRECISION_MS = 60_000;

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
  /** Makes it a client that was connected through OAuth. Its expiry moves on with use, as far as `notAfter`. */
  client?: { id: string; notAfter?: number };
  /** Makes it the session of an invited browser. Its expiry does not limit what is made through it. */
  isBrowser?: boolean;
  /** The connected client or the invited browser through which it was made. */
  parent?: string;
  createdAt: number;
  expiresAt?: number;
  lastUsedAt?: number;
}

type TokenFields = Omit<Token, "id" | "digest" | "createdAt">;

export function tokensIn(store: Store): Collection<Token, "all" | "owner"> {
  return new Collection<Token, "all" | "owner">(store, {
    name: "tokens",
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { all: () => "", owner: ({ owner }) => owner },
    expiresAt: ({ expiresAt }) => expiresAt,
  });
}

export type Tokens = ReturnType<typeof createTokens>;

export function createTokens(store: Store, cache: AccessCache) {
  const stored = tokensIn(store);

  /** The tokens of one owner or else of all, oldest first. */
  function page(owner: string | undefined, options: PageOptions<Token>): Promise<Page<Token>> {
    return owner === undefined ? stored.page("all", "", options) : stored.page("owner", owner, options);
  }

  async function find(id: string): Promise<Token | undefined> {
    const token = await cache.get(`token:${id}`, () => stored.get(id));
    if (!token || Date.now() < (token.expiresAt ?? Number.POSITIVE_INFINITY)) return token;
    // A client's expiry may have been moved since it was cached. The store gives nothing that has expired.
    return token.client && stored.get(id);
  }

  /** Finds the token that a secret belongs to. `digest` is the digest of that secret. */
  async function check(secret: string, digest: Buffer): Promise<Token | undefined> {
    const [, id] = TOKEN_FORMAT.exec(secret) ?? [];
    const token = id === undefined ? undefined : await find(id);
    return token && timingSafeEqual(Buffer.from(token.digest), digest) ? token : undefined;
  }

  /** The request does not wait for the write, and a write that fails is made up for by a later one. */
  function markUsed(token: Token): void {
    const lastUsedAt = Date.now();
    if (lastUsedAt - (token.lastUsedAt ?? 0) < USE_PRECISION_MS) return;
    // This is the cached copy, so the next request sees that nothing needs to be written.
    token.lastUsedAt = lastUsedAt;
    stored.change(token.id, (current) => (current ? { ...current, lastUsedAt } : UNCHANGED)).catch(() => {});
  }

  async function setExpiry(id: string, expiresAt: number): Promise<void> {
    await stored.change(id, (current) => (current ? { ...current, expiresAt } : UNCHANGED));
  }

  function create(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    // Without the lock, requests that come together could all pass the limit.
    return withLock(store, `tokens:${fields.owner}`, () => add(fields));
  }

  async function revoke(tokens: Token[]): Promise<void> {
    await Promise.all(tokens.map(({ id }) => stored.delete(id)));
    await cache.invalidate();
  }

  /** Whoever has stolen a sign-in may have made tokens with it, so those of the same owner go too. */
  async function revokeWithChildren(token: Token): Promise<void> {
    const others = await stored.all("owner", token.owner);
    const family = [token];
    for (const { id } of family) family.push(...others.filter(({ parent }) => parent === id));
    await revoke(family);
  }

  /** The id of the connected client or the invited browser that a credential is, or was made through. */
  async function signInBehind(credential: string): Promise<string | undefined> {
    const token = credential.startsWith("token:") ? await find(credential.slice("token:".length)) : undefined;
    return token?.client || token?.isBrowser ? token.id : token?.parent;
  }

  async function revokeAllOf(owner: string): Promise<void> {
    await revoke(await stored.all("owner", owner));
  }

  async function add(fields: TokenFields): Promise<{ token: Token; secret: string }> {
    if ((await stored.count("owner", fields.owner)) >= MAX_TOKENS_EACH) {
      throw new Failure("conflict", `The limit of ${MAX_TOKENS_EACH} tokens is reached. Revoke one first.`);
    }
    const id = randomBytes(8).toString("hex");
    const secret = `ty_${id}_${randomBytes(32).toString("base64url")}`;
    const token = { ...fields, id, digest: digestOf(secret).toString(), createdAt: Date.now() };
    await stored.add(token);
    return { token, secret };
  }

  return {
    page,
    find,
    check,
    markUsed,
    setExpiry,
    create,
    revoke,
    revokeWithChildren,
    revokeAllOf,
    signInBehind,
  };
}
