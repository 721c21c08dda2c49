import { hash, randomBytes } from "node:crypto";
import { Failure, isFailure } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { StartUpTokens } from "../../core/identity/start-up-tokens.ts";
import type { AppEnv } from "../http/context.ts";

const COOKIE = "toolyard_session";
const LIFE_SECONDS = 12 * 60 * 60;
const MAX_SIGN_INS = 1000;

export type BrowserSessions = ReturnType<typeof createBrowserSessions>;

/** Browser sessions. Each stands for the credential that opened it, and ends when that is revoked. */
export function createBrowserSessions(
  store: Store,
  authenticator: Authenticator,
  { admin, client }: StartUpTokens,
) {
  // A start-up token is revoked by replacing it. That changes the salt, which ends every session.
  const salt = `${admin.value} ${client.value}`;

  async function open(c: Context<AppEnv>, credential: string, lifeSeconds = LIFE_SECONDS): Promise<void> {
    if ((await store.increment(`browsers-opened:${credential}`, LIFE_SECONDS * 1000)) > MAX_SIGN_INS) {
      throw new Failure("overloaded", `The limit of ${MAX_SIGN_INS} sign-ins in 12 hours is reached.`);
    }
    const secret = randomBytes(32).toString("base64url");
    await store.set(keyOf(secret), credential, lifeSeconds * 1000);
    setCookie(c, COOKIE, secret, cookieOptions(c, lifeSeconds));
  }

  async function credentialOf(c: Context<AppEnv>): Promise<string | undefined> {
    const secret = getCookie(c, COOKIE);
    return secret && store.get(keyOf(secret));
  }

  /** Who is signed in to the browser that sent the request, if anyone is. */
  async function principalOf(c: Context<AppEnv>): Promise<Principal | undefined> {
    const credential = await credentialOf(c);
    return credential ? authenticator.principalOf(credential).catch(ignoreUnauthenticated) : undefined;
  }

  async function close(c: Context<AppEnv>): Promise<void> {
    const secret = deleteCookie(c, COOKIE, cookieOptions(c, 0));
    if (secret) await store.delete(keyOf(secret));
  }

  function keyOf(secret: string): string {
    return `browser:${hash("sha256", `${salt} ${secret}`, "base64url")}`;
  }

  return { open, credentialOf, principalOf, close };
}

/** SameSite is Lax, because the cookie must be sent when an issuer redirects the browser back. */
export function cookieOptions(c: Context<AppEnv>, maxAge: number): CookieOptions {
  const { pathname, protocol } = new URL(c.var.baseUrl ?? c.req.url);
  return { maxAge, path: pathname, httpOnly: true, sameSite: "Lax", secure: protocol === "https:" };
}

/** A browser sends the cookie from any site's page, so a change must come from one of our own. */
export function checkSameOrigin(c: Context<AppEnv>): void {
  if (c.req.method === "GET" || c.req.method === "HEAD") return;
  if (c.var.baseUrl !== undefined && c.req.header("origin") === new URL(c.var.baseUrl).origin) return;
  throw new Failure("forbidden", `A browser may make changes only from a page at ${c.var.baseUrl}.`);
}

export function ignoreUnauthenticated(error: unknown): undefined {
  if (!isFailure(error, "unauthenticated")) throw error;
}
