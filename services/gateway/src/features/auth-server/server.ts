import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import type { Context } from "hono";
import { LRUCache } from "lru-cache";
import type { Provider } from "oidc-provider";
import { baseOf } from "../../inbound/auth/pages.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { countRequest } from "./anonymous-limits.ts";
import { type ConsentDeps, createConsent } from "./consent.ts";
import { PATHS } from "./metadata.ts";
import { createOAuthProvider, type OAuthProviderDeps, oauthErrorOf } from "./oauth-provider.ts";

/** A gateway with no public URL is its own issuer under each name by which it is reached. */
const MAX_ISSUERS = 8;
/** Anyone can make these requests, and each stores something. */
const COUNTED: string[] = [PATHS.registration, PATHS.device_authorization];

export type Server = ReturnType<typeof createServer>;
export type ServerDeps = ConsentDeps & OAuthProviderDeps;

/** The handlers that need oidc-provider. This module is loaded when one of them is first asked for. */
export function createServer(deps: ServerDeps) {
  const providers = new LRUCache<string, Provider>({
    max: MAX_ISSUERS,
    memoMethod: (issuer) => createOAuthProvider(issuer, deps),
  });

  async function handOver(c: Context<AppEnv>): Promise<Response> {
    const { incoming, outgoing } = c.env;
    if (!incoming || !outgoing) throw new Failure("not_found", "OAuth is served on a port only.");
    const { address = "" } = deps.addClient(c, {});
    if (COUNTED.includes(c.req.path)) await countRequest(deps.store, address);
    const { protocol, host, pathname } = new URL(baseOf(c));
    // The library builds its own URLs from these, and would otherwise answer some errors with a page.
    Object.assign(incoming, { baseUrl: pathname.replace(/\/$/, "") });
    Object.assign(incoming.headers, {
      "x-forwarded-proto": protocol.slice(0, -1),
      "x-forwarded-host": host,
      "x-forwarded-for": address,
      accept: "application/json",
    });
    // The gateway has checked the request's Origin already.
    outgoing.setHeader("access-control-allow-origin", "*");
    delete incoming.headers.origin;
    await providers.memo(baseOf(c)).callback()(incoming, outgoing);
    return RESPONSE_ALREADY_SENT;
  }

  return {
    ...createConsent(deps, (issuer) => providers.memo(issuer)),
    serveClient: (c: Context<AppEnv>): Promise<Response> =>
      handOver(c).catch((error) => {
        const { status, body } = oauthErrorOf(error, deps.log);
        return Response.json(body, { status });
      }),
  };
}
