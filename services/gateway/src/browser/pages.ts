import { html, raw } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";

type Html = HtmlEscapedString | Promise<HtmlEscapedString>;

const STYLE = `
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  main { max-width: 28rem; margin: 15vh auto; padding: 0 1rem; overflow-wrap: anywhere }
  input, button { box-sizing: border-box; width: 100%; margin: 0.25rem 0 0.75rem; padding: 0.5rem; font: inherit }
`;

export const PAGE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'",
  // Under no-referrer, a form's Origin would be null.
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

function page(title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Toolyard</title>
<style>${raw(STYLE)}</style>
<main><h1>${title}</h1>${body}</main>
</html>`;
}

export function messagePage(baseUrl: string, title: string, message: string): Html {
  return page(title, html`<p>${message}</p><p><a href="${baseUrl}/#/servers">Go to the console</a></p>`);
}

export interface SignInForm {
  baseUrl: string;
  next: string;
  hasProvider: boolean;
  notice?: string;
}

export function signInPage({ baseUrl, next, hasProvider, notice }: SignInForm): Html {
  const providerUrl = `${baseUrl}/sign-in/provider?${new URLSearchParams({ next })}`;
  return page(
    "Sign in to Toolyard",
    html`${notice && html`<p role="alert">${notice}</p>`}
${hasProvider && html`<p><a href="${providerUrl}">Sign in with your team's account</a></p>`}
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
