import proxyAddress from "proxy-addr";
import type { Principal } from "../../core/identity/principal.ts";
import type { RequestContext } from "./context.ts";

const MAX_LENGTH = 100;

type Origin = Pick<Principal, "address" | "client">;

/** Writes where the request came from into its principal, for the audit log. */
export type AddClient = <Holder extends Origin>(c: RequestContext, holder: Holder) => Holder & Origin;

/** Anyone can send X-Forwarded-For, so it is read only from the proxies that are named. */
export function createClientReader(trustedProxies: string[]): AddClient {
  const isTrusted = proxyAddress.compile(trustedProxies);
  return (c, holder) => {
    const { incoming } = c.env;
    const address =
      incoming &&
      (trustedProxies.length > 0 ? proxyAddress(incoming, isTrusted) : incoming.socket.remoteAddress);
    holder.address = address?.replace(/^::ffff:/, "").slice(0, MAX_LENGTH);
    holder.client = c.req.header("user-agent")?.slice(0, MAX_LENGTH);
    return holder;
  };
}
