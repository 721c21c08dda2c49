import type { Context } from "hono";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { AppEnv } from "../http/context.ts";
import type { BrowserSessions } from "./browser-sessions.ts";
import { signInPage } from "./pages.ts";

/** The visitor, if the link's `for` names them. Anyone else gets the sign-in page, which leads back to the link. */
export async function ownerOfLink(
  c: Context<AppEnv>,
  { sessions, provider }: { sessions: BrowserSessions; provider?: OidcProvider },
): Promise<Principal | Response> {
  const here = c.req.path + new URL(c.req.url).search;
  const visitor = await sessions.principalOf(c);
  if (!visitor) return c.html(signInPage(c, provider, here, "First show that this link is yours."), 401);
  if (visitor.person === c.req.query("for")) return visitor;
  return c.html(signInPage(c, provider, here, `This link was not made for ${visitor.name}.`), 403);
}
