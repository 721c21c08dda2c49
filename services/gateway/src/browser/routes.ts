import { Failure, isFailure, stringOf } from "@toolyard/base";
import { bareToken } from "@toolyard/http-server";
import type { Sealer } from "@toolyard/store";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { deleteCookie, setCookie } from "hono/cookie";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type Principal, SCOPES } from "../access/principal.ts";
import type { Checks, Provider } from "../access/provider.ts";
import type { AppEnv } from "../api/context.ts";
import { toProblem } from "../api/problems.ts";
import { CALLBACK_PATH } from "../api/sign-ins.ts";
import type { Parts } from "../parts.ts";
import type { ServerSignIns } from "../sign-in/server-sign-ins.ts";
import { messagePage, PAGE_HEADERS, signedInPage, signInPage } from "./pages.ts";
import { type BrowserSessions, checkSameOrigin, cookieOptions } from "./sessions.ts";

const TRIP_COOKIE = "toolyard_sign_in";
const TRIP_SECONDS = 600;
const PROVIDER_CALLBACK = "/sign-in/callback";

export interface BrowserParts {
  parts: Parts;
  sealer: Sealer;
  sessions: BrowserSessions;
  signIns: ServerSignIns;
}

/** The pages on which a person signs in: to Toolyard, and through it to a server. They need no token. */
export function browserRoutes({
  parts: { team, audit, log },
  sealer,
  sessions,
  signIns,
}: BrowserParts): Hono<AppEnv> {
  const { identities } = team;
  const hasProvider = team.provider?.settings.client_id !== undefined;
  const baseOf = (c: Context<AppEnv>): string => c.var.baseUrl ?? "";

  const asPage: MiddlewareHandler<AppEnv> = (c, next) => {
    for (const [name, value] of Object.entries(PAGE_HEADERS)) c.header(name, value);
    checkSameOrigin(c);
    return next();
  };

  async function visitorOf(c: Context<AppEnv>): Promise<Principal | undefined> {
    const credential = await sessions.credentialOf(c);
    return credential ? identities.of(credential).catch(unlessRevoked) : undefined;
  }

  function askWho(
    c: Context<AppEnv>,
    next: string,
    status: ContentfulStatusCode,
    notice?: string,
  ): Response | Promise<Response> {
    return c.html(signInPage({ baseUrl: baseOf(c), next, hasProvider, notice }), status);
  }

  async function letIn(c: Context<AppEnv>, principal: Principal, next: string): Promise<Response> {
    await sessions.open(c, principal.credential);
    await audit.change(principal, "browser.sign-in", principal.name);
    return c.redirect(baseOf(c) + next, 303);
  }

  function provider(): Provider {
    if (team.provider && hasProvider) return team.provider;
    throw new Failure("not_found", "This gateway has no auth.oidc.client_id. Sign in with a token.");
  }

  return new Hono<AppEnv>()
    .onError((error, c) => {
      const { status, detail } = toProblem(error, log);
      return c.html(messagePage(baseOf(c), "That did not work", detail), status as ContentfulStatusCode);
    })
    .get("/sign-in", asPage, async (c) => {
      const visitor = await visitorOf(c);
      return visitor
        ? c.html(signedInPage(baseOf(c), visitor.name))
        : askWho(c, pathOf(c.req.query("next")), 200);
    })
    .post("/sign-in", asPage, bodyLimit({ maxSize: 64 * 1024 }), async (c) => {
      const form = await c.req.parseBody();
      const token = bareToken(stringOf(form.token));
      const principal = await identities.authenticate(`Bearer ${token}`).catch(unlessRevoked);
      return principal && !principal.hasJwt
        ? letIn(c, principal, pathOf(form.next))
        : askWho(c, pathOf(form.next), 401, "That token is not valid.");
    })
    .post("/sign-out", asPage, async (c) => {
      await sessions.close(c);
      return c.redirect(`${baseOf(c)}/sign-in`, 303);
    })
    .get("/sign-in/provider", asPage, async (c) => {
      const { page, checks } = await provider().start(baseOf(c) + PROVIDER_CALLBACK);
      // The browser carries it, so that a stranger stores nothing here.
      const trip = JSON.stringify({ checks, next: pathOf(c.req.query("next")) });
      setCookie(c, TRIP_COOKIE, sealer.seal(trip, TRIP_COOKIE), cookieOptions(c, TRIP_SECONDS));
      return c.redirect(page.href, 303);
    })
    .get(PROVIDER_CALLBACK, asPage, async (c) => {
      const trip = sealer.open(deleteCookie(c, TRIP_COOKIE, cookieOptions(c, 0)) ?? "", TRIP_COOKIE);
      if (!trip) throw new Failure("invalid", "This sign-in has expired, or was started in another browser.");
      const { checks, next }: { checks: Checks; next: string } = JSON.parse(trip);
      const claims = await provider().finish(
        new URL(baseOf(c) + PROVIDER_CALLBACK + new URL(c.req.url).search),
        checks,
      );
      return letIn(c, await identities.admit(claims, SCOPES), next);
    })
    .get("/sign-in/server", asPage, async (c) => {
      const here = `/sign-in/server${new URL(c.req.url).search}`;
      const visitor = await visitorOf(c);
      if (!visitor) return askWho(c, here, 401, "First show that this link is yours.");
      if (visitor.person !== c.req.query("for"))
        return askWho(c, here, 403, `This link was not made for ${visitor.name}.`);
      return c.redirect(
        await signIns.start(visitor, c.req.query("name") ?? "", baseOf(c) + CALLBACK_PATH, true),
        303,
      );
    })
    .get(CALLBACK_PATH, asPage, async (c) => {
      const { grant, starter } = await signIns.finish(c.req.query(), await visitorOf(c));
      return c.html(
        messagePage(
          baseOf(c),
          "Signed in",
          `${starter.name} is now signed in to "${grant.server}". You can close this page.`,
        ),
      );
    });
}

/** It is put after the gateway's own URL, so it cannot lead anywhere else. */
function pathOf(next: unknown): string {
  return typeof next === "string" && /^\/[\x21-\x7e]{0,2000}$/.test(next) ? next : "/sign-in";
}

function unlessRevoked(error: unknown): undefined {
  if (!isFailure(error, "unauthenticated")) throw error;
}
