import type { Context } from "hono";
import proxyAddress from "proxy-addr";
import type { Principal } from "../../core/identity/principal.ts";
import type { AppEnv } from "./context.ts";

const MAX_LENGTH = 100;

/** Writes where the request came from into its principal, for the audit log. */
export type AddClient = (c: Context<AppEnv>, principal: Principal) => Principal;

/** Anyone can send X-Forwarded-For, so it is read only from the proxies that are named. */
export function createClientReader(trustedProxies: string[]): AddClient {
  const isTrusted = proxyAddress.compile(trustedProxies);
  return (c, principal) => {
    const { incoming } = c.env;
    const address =
      incoming &&
      (trustedProxies.length > 0 ? proxyAddress(incoming, isTrusted) : incoming.socket.remoteAddress);
    principal.address = address?.replace(/^::ffff:/, "").slice(0, MAX_LENGTH);
    principal.client = c.req.header("user-agent")?.slice(0, MAX_LENGTH);
    return principal;
  };
}
