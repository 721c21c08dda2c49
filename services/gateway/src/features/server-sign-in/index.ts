import type { Logger } from "@toolyard/telemetry";
import { EVERYONE } from "../../core/identity/keyrings.ts";
import type { LiveUpdates } from "../../core/identity/live-updates.ts";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { Users } from "../../core/identity/users.ts";
import type { ServerEditor } from "../../core/servers/loading/server-editor.ts";
import type { BrowserSessions } from "../../inbound/auth/browser-sessions.ts";
import { asPage, baseOf, createPageRoutes, messagePage } from "../../inbound/auth/pages.ts";
import { ownerOfLink } from "../../inbound/auth/personal-link.ts";
import type { Feature } from "../../inbound/feature.ts";
import { CALLBACK_PATH, serverSignInRoutes } from "./routes.ts";
import { createServerSignIns, type ServerSignInsDeps } from "./server-sign-ins.ts";

interface ServerSignInDeps extends ServerSignInsDeps {
  sessions: BrowserSessions;
  users: Users;
  editor: ServerEditor;
  updates: LiveUpdates;
  provider?: OidcProvider;
  log: Logger;
}

/** OAuth sign-in to servers: the API, the page that a sign-in link opens, and the issuer's callback. */
export function createServerSignIn(deps: ServerSignInDeps) {
  const { sessions, log } = deps;
  const signIns = createServerSignIns(deps);
  deps.users.removalListeners.push(signIns.signOutEverywhere);
  deps.editor.removalListeners.push(signIns.signEveryoneOut);
  // A grant also changes with nothing audited, as when its issuer ends it or its server wants more scopes.
  deps.grants.changeListeners.push((holder) =>
    deps.updates.announce("servers", holder === EVERYONE ? undefined : holder),
  );
  const publicRoutes = createPageRoutes(log)
    .get("/sign-in/server", asPage, async (c) => {
      const visitor = await ownerOfLink(c, deps);
      if (visitor instanceof Response) return visitor;
      const redirectUri = baseOf(c) + CALLBACK_PATH;
      return c.redirect(await signIns.start(visitor, c.req.query("name") ?? "", redirectUri, true), 303);
    })
    .get(CALLBACK_PATH, asPage, async (c) => {
      const { grant, starter } = await signIns.finish(c.req.query(), await sessions.principalOf(c));
      const message = `${starter.name} is now signed in to "${grant.server}". You can close this page.`;
      return c.html(messagePage(c, "Signed in", message));
    });
  return { api: serverSignInRoutes(signIns), publicRoutes } satisfies Feature;
}
