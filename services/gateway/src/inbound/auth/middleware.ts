import { Failure, isFailure } from "@toolyard/base";
import { admitRequest } from "@toolyard/mcp";
import { traceContextIn } from "@toolyard/telemetry";
import type { Context, MiddlewareHandler } from "hono";
import type { AccessRechecker } from "../../core/identity/access-rechecker.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { AddClient } from "../http/client.ts";
import type { AppEnv } from "../http/context.ts";
import { type BrowserSessions, checkSameOrigin } from "./browser-sessions.ts";

export interface AuthMiddlewareDeps {
  authenticator: Authenticator;
  views: Views;
  sessions: BrowserSessions;
  rechecker: AccessRechecker;
  addClient: AddClient;
}

/** Authenticates a request by its token or, on the API, a browser's cookie. It cuts the request off if that is revoked. */
export function authMiddleware(deps: AuthMiddlewareDeps): MiddlewareHandler<AppEnv> {
  const { authenticator, views, sessions, rechecker, addClient } = deps;
  async function recheck(c: Context<AppEnv>): Promise<void> {
    // Such a change may be what has just ended its own access, and cutting it off would only lose its reply.
    if (["PATCH", "DELETE"].includes(c.req.method) && c.env.incoming?.complete) return;
    const { hasJwt, expiresAt = 0 } = c.get("principal");
    // Only a stream of notifications ends with its JWT, since dropping a call's stream cancels the call.
    const isListening = c.req.method === "GET" && c.req.header("last-event-id") === undefined;
    const isStream = isListening || c.req.header("mcp-method") === "subscriptions/listen";
    if (hasJwt && isStream && expiresAt <= Date.now()) return void c.env.outgoing?.destroy();
    try {
      const principal = await authenticator.principalOf(c.get("principal").credential);
      if (c.get("principal").scopes.some((scope) => !principal.scopes.includes(scope)))
        throw new Failure("forbidden", "A scope is gone.");
      const view = c.get("view");
      if (view) await views.update(view, principal);
    } catch (error) {
      if (!isFailure(error, "unauthenticated", "forbidden", "not_found")) throw error;
      c.env.outgoing?.destroy();
    }
  }

  return async (c, next) => {
    const authorization = c.req.header("authorization");
    const takesCookie = authorization === undefined && c.req.path.startsWith("/api/");
    const credential = takesCookie ? await sessions.credentialOf(c) : undefined;
    if (credential) checkSameOrigin(c);
    const principal = await (credential
      ? authenticator.principalOf(credential)
      : authenticator.authenticate(authorization));
    const headers = c.env.incoming?.headers;
    if (headers?.traceparent) principal.traceContext = traceContextIn(headers);
    c.set("principal", addClient(c, principal));
    c.set("hasCookie", Boolean(credential));
    const { outgoing } = c.env;
    c.set("memory", admitRequest(principal.person, outgoing));
    // A recheck that fails for one caller, as in an outage, must not hold up the others.
    const request = { expiresAt: principal.expiresAt, recheck: () => recheck(c).catch(() => {}) };
    if (!outgoing || outgoing.destroyed) return next();
    const stopRechecking = rechecker.add(request);
    try {
      await next();
    } finally {
      // A resumable call outlasts its connection, and its view must follow changes of access until it ends.
      if (outgoing.destroyed) stopRechecking();
      else outgoing.on("close", stopRechecking);
    }
  };
}
