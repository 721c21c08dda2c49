import type { Logger } from "@toolyard/telemetry";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html, raw } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { AppEnv } from "../http/context.ts";
import { toProblem } from "../http/problems.ts";
import { checkSameOrigin } from "./browser-sessions.ts";

export type Html = HtmlEscapedString | Promise<HtmlEscapedString>;

const STYLE = `
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  main { max-width: 28rem; margin: 15vh auto; padding: 0 1rem; overflow-wrap: anywhere }
  input, select, button { box-sizing: border-box; width: 100%; margin: 0.25rem 0 0.75rem; padding: 0.5rem; font: inherit }
  input[type="checkbox"] { width: auto }
  label { display: block }
  fieldset { margin: 0 0 1rem }
`;

const PAGE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'",
  // Under no-referrer, a form's Origin would be null.
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

const limitForm = bodyLimit({ maxSize: 64 * 1024 });

/** The middleware of every page. */
export const asPage: MiddlewareHandler<AppEnv> = (c, next) => {
  for (const [name, value] of Object.entries(PAGE_HEADERS)) c.header(name, value);
  checkSameOrigin(c);
  return limitForm(c, next);
};

/** A group of routes whose errors are shown as pages. */
export function createPageRoutes(log: Logger): Hono<AppEnv> {
  return new Hono<AppEnv>().onError((error, c) => {
    const { status, detail } = toProblem(error, log);
    return c.html(messagePage(c, "That did not work", detail), status as ContentfulStatusCode);
  });
}

export function baseOf(c: Context<AppEnv>): string {
  return c.var.baseUrl ?? "";
}

export function page(title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Toolyard</title>
<style>${raw(STYLE)}</style>
<main><h1>${title}</h1>${body}</main>
</html>`;
}

export function messagePage(c: Context<AppEnv>, title: string, message: string): Html {
  return page(title, html`<p>${message}</p><p><a href="${baseOf(c)}/#/servers">Go to the console</a></p>`);
}

/** `next` is the path to which the browser goes once it is signed in. */
export function signInPage(
  c: Context<AppEnv>,
  provider: OidcProvider | undefined,
  next: string,
  notice?: string,
): Html {
  const baseUrl = baseOf(c);
  const providerUrl = `${baseUrl}/sign-in/provider?${new URLSearchParams({ next })}`;
  return page(
    "Sign in to Toolyard",
    html`${notice && html`<p role="alert">${notice}</p>`}
${provider?.signsInBrowsers && html`<p><a href="${providerUrl}">Sign in with your team's account</a></p>`}
<form method="post" action="${baseUrl}/sign-in">
<input type="hidden" name="next" value="${next}">
<label>Your Toolyard token <input type="password" name="token" autocomplete="off" required></label>
<button>Sign in</button>
</form>`,
  );
}

export function signedInPage(baseUrl: string, name: string): Html {
  return page(
    "Signed in",
    html`<p>You are ${name}. <a href="${baseUrl}/">Go to the console</a></p><form method="post" action="${baseUrl}/sign-out"><button>Sign out</button></form>`,
  );
}
