import { Failure, isFailure } from "@toolyard/base";
import { admitRequest, dropClient } from "@toolyard/mcp";
import { traceContextIn } from "@toolyard/telemetry";
import type { AccessRechecker } from "../../core/identity/access-rechecker.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { AddClient } from "../http/client.ts";
import type { RequestContext } from "../http/context.ts";

export interface AdmissionDeps {
  authenticator: Authenticator;
  views: Views;
  rechecker: AccessRechecker;
  addClient: AddClient;
}

/**
 * Lets an authenticated request in. It counts the request against its caller's share of memory, and cuts it off
 * if their access is revoked. Returns the function to call when the request's handler has ended.
 */
export function admit(deps: AdmissionDeps, c: RequestContext, principal: Principal): () => void {
  const { incoming, outgoing } = c.env;
  if (incoming?.headers.traceparent) principal.traceContext = traceContextIn(incoming.headers);
  c.set("principal", deps.addClient(c, principal));
  c.set("memory", admitRequest(principal.person, outgoing));
  if (!outgoing || outgoing.destroyed) return () => {};
  const stopRechecking = deps.rechecker.add({
    expiresAt: principal.expiresAt,
    // A recheck that fails for one caller, as in an outage, must not hold up the others.
    recheck: () => recheck(deps, c).catch(() => {}),
  });
  // A resumable call outlasts its connection, and its view must follow changes of access until it ends.
  return () => (outgoing.destroyed ? stopRechecking() : void outgoing.on("close", stopRechecking));
}

async function recheck({ authenticator, views }: AdmissionDeps, c: RequestContext): Promise<void> {
  // Such a change may be what has just ended its own access, and cutting it off would only lose its reply.
  if (["PATCH", "DELETE"].includes(c.req.method) && c.env.incoming?.complete) return;
  const { credential, scopes, hasJwt, expiresAt = 0 } = c.get("principal");
  // Only a stream of notifications ends with its JWT, since dropping a call's stream cancels the call.
  const isListening = c.req.method === "GET" && c.req.header("last-event-id") === undefined;
  const isStream = isListening || c.req.header("mcp-method") === "subscriptions/listen";
  if (hasJwt && isStream && expiresAt <= Date.now()) return void c.env.outgoing?.destroy();
  try {
    const principal = await authenticator.principalOf(credential);
    if (scopes.some((scope) => !principal.scopes.includes(scope)))
      throw new Failure("forbidden", "A scope is gone.");
    const view = c.get("view");
    if (view) await views.update(view, principal);
  } catch (error) {
    if (!isFailure(error, "unauthenticated", "forbidden", "not_found")) throw error;
    dropClient(c.env.outgoing);
  }
}
