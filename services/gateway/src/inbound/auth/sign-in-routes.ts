import { Failure, stringOf } from "@toolyard/base";
import { bareToken } from "@toolyard/http-server";
import type { Sealer } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Context, Hono } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import type { Audit } from "../../core/identity/audit.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { OidcProvider, SignInChecks } from "../../core/identity/oidc-provider.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { AddClient } from "../http/client.ts";
import type { AppEnv } from "../http/context.ts";
import { type BrowserSessions, cookieOptions, ignoreUnauthenticated } from "./browser-sessions.ts";
import { asPage, baseOf, createPageRoutes, signedInPage, signInPage } from "./pages.ts";

const SIGN_IN_COOKIE = "toolyard_sign_in";
const SIGN_IN_SECONDS = 600;
const PROVIDER_CALLBACK = "/sign-in/callback";

export interface SignInRoutesDeps {
  authenticator: Authenticator;
  provider?: OidcProvider;
  sessions: BrowserSessions;
  sealer: Sealer;
  addClient: AddClient;
  audit: Audit;
  log: Logger;
}

/** The pages on which a person signs a browser in to Toolyard, with a token or through the identity provider. */
export function signInRoutes(deps: SignInRoutesDeps): Hono<AppEnv> {
  const { authenticator, provider, sessions, sealer, addClient, audit, log } = deps;
  async function openSession(c: Context<AppEnv>, principal: Principal, next: string): Promise<Response> {
    await sessions.open(c, principal.credential);
    await audit.recordChange(addClient(c, principal), "browser.sign-in", principal.name);
    return c.redirect(baseOf(c) + next, 303);
  }

  function requireProvider(): OidcProvider {
    if (provider?.signsInBrowsers) return provider;
    throw new Failure("not_found", "This gateway has no auth.oidc.client_id. Sign in with a token.");
  }

  return createPageRoutes(log)
    .get("/sign-in", asPage, async (c) => {
      const visitor = await sessions.principalOf(c);
      return visitor
        ? c.html(signedInPage(baseOf(c), visitor.name))
        : c.html(signInPage(c, provider, safePath(c.req.query("next"))));
    })
    .post("/sign-in", asPage, async (c) => {
      const form = await c.req.parseBody();
      const token = bareToken(stringOf(form.token));
      const principal = await authenticator.authenticate(`Bearer ${token}`).catch(ignoreUnauthenticated);
      // A session would outlast an access token, and so would be a way to prolong a stolen one.
      return principal && !principal.hasJwt && !principal.isConnectedClient
        ? openSession(c, principal, safePath(form.next))
        : c.html(signInPage(c, provider, safePath(form.next), "That token is not valid."), 401);
    })
    .post("/sign-out", asPage, async (c) => {
      await sessions.close(c);
      return c.redirect(`${baseOf(c)}/sign-in`, 303);
    })
    .get("/sign-in/provider", asPage, async (c) => {
      const { page, checks } = await requireProvider().start(baseOf(c) + PROVIDER_CALLBACK);
      // The state goes in a sealed cookie, so that an unauthenticated request writes nothing to the store.
      const state = JSON.stringify({ checks, next: safePath(c.req.query("next")) });
      setCookie(c, SIGN_IN_COOKIE, sealer.seal(state, SIGN_IN_COOKIE), cookieOptions(c, SIGN_IN_SECONDS));
      return c.redirect(page.href, 303);
    })
    .get(PROVIDER_CALLBACK, asPage, async (c) => {
      const state = sealer.open(deleteCookie(c, SIGN_IN_COOKIE, cookieOptions(c, 0)) ?? "", SIGN_IN_COOKIE);
      if (!state)
        throw new Failure("invalid", "This sign-in has expired, or was started in another browser.");
      const { checks, next }: { checks: SignInChecks; next: string } = JSON.parse(state);
      const callback = new URL(baseOf(c) + PROVIDER_CALLBACK + new URL(c.req.url).search);
      const { claims, refreshToken } = await requireProvider().finish(callback, checks);
      return openSession(c, await authenticator.signIn(claims, refreshToken), next);
    });
}

/** The path is appended to the gateway's own URL, so it cannot redirect to another site. */
function safePath(next: unknown): string {
  return typeof next === "string" && /^\/[\x21-\x7e]{0,2000}$/.test(next) ? next : "/sign-in";
}
