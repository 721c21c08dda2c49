import type { MiddlewareHandler } from "hono";
import type { AppEnv } from "../http/context.ts";
import { type AdmissionDeps, admit } from "./admission.ts";
import { type BrowserSessions, checkSameOrigin } from "./browser-sessions.ts";

export interface AuthMiddlewareDeps extends AdmissionDeps {
  sessions: BrowserSessions;
}

/** Authenticates a request by its token or, on the API, a browser's cookie, and admits it. */
export function authMiddleware(deps: AuthMiddlewareDeps): MiddlewareHandler<AppEnv> {
  const { authenticator, sessions } = deps;
  return async (c, next) => {
    const authorization = c.req.header("authorization");
    const takesCookie = authorization === undefined && c.req.path.startsWith("/api/");
    const credential = takesCookie ? await sessions.credentialOf(c) : undefined;
    if (credential) checkSameOrigin(c);
    const principal = await (credential
      ? authenticator.principalOf(credential)
      : authenticator.authenticate(authorization));
    c.set("hasCookie", Boolean(credential));
    const onEnd = admit(deps, c, principal);
    await next().finally(onEnd);
  };
}
