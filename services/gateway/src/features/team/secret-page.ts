import { Failure, stringOf } from "@toolyard/base";
import type { Logger } from "@toolyard/telemetry";
import type { Hono } from "hono";
import { html } from "hono/html";
import type { Audit } from "../../core/identity/audit.ts";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { PersonalSecrets } from "../../core/identity/personal-secrets.ts";
import { requireScope } from "../../core/identity/principal.ts";
import { SET_UP_PATH } from "../../core/servers/state/sign-in-needed.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { BrowserSessions } from "../../inbound/auth/browser-sessions.ts";
import { asPage, createPageRoutes, messagePage, page } from "../../inbound/auth/pages.ts";
import { ownerOfLink } from "../../inbound/auth/personal-link.ts";
import type { AddClient } from "../../inbound/http/client.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { MAX_SECRET_LENGTH } from "./secret-routes.ts";

/** A password field would drop the line breaks of a secret such as a PEM key. */
const HIDDEN_TEXT = "-webkit-text-security: disc; box-sizing: border-box; width: 100%; font: inherit";

export interface SecretPageDeps {
  secrets: PersonalSecrets;
  views: Views;
  sessions: BrowserSessions;
  provider?: OidcProvider;
  addClient: AddClient;
  audit: Audit;
  log: Logger;
}

/** The page that a hint links to, on which a person sets the secrets that one server needs from them. */
export function secretPage(deps: SecretPageDeps): Hono<AppEnv> {
  const { secrets, views, addClient, audit, log } = deps;
  return createPageRoutes(log).on(["GET", "POST"], SET_UP_PATH, asPage, async (c) => {
    const visitor = await ownerOfLink(c, deps);
    if (visitor instanceof Response) return visitor;
    requireScope(visitor, "call");
    const { name: server, missingSecrets } = (await views.open(visitor)).get(c.req.query("name") ?? "");
    if (c.req.method !== "POST" && missingSecrets.length > 0) {
      const fields = missingSecrets.map(
        (name) =>
          html`<label>Your ${name} <textarea name="${name}" style="${HIDDEN_TEXT}" autocomplete="off" spellcheck="false" required></textarea></label>`,
      );
      const form = html`<p>Only calls made as <b>${visitor.name}</b> use what you enter, and it is never shown again.</p>
<form method="post">${fields}<button>Save</button></form>`;
      return c.html(page(`Set up ${server}`, form));
    }
    const form = await c.req.parseBody();
    const values = missingSecrets.map((name) => [name, secretIn(stringOf(form[name]))] as const);
    if (values.some(([, value]) => value === "" || value.length > MAX_SECRET_LENGTH))
      throw new Failure("invalid", `Each value must have 1 to ${MAX_SECRET_LENGTH} characters.`);
    for (const [name, value] of values) {
      await secrets.set(visitor.person, name, value);
      await audit.recordChange(addClient(c, visitor), "secret.set", name);
    }
    return c.html(
      messagePage(c, "Set up", `"${server}" has what it needs. Go back to your client, and try again.`),
    );
  });
}

/** A browser sends each line break as CRLF. Space around a single line is a slip of copying. */
function secretIn(field: string): string {
  return field.trim().includes("\n") ? field.replaceAll("\r\n", "\n") : field.trim();
}
