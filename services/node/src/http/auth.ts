import type { IncomingHttpHeaders } from "node:http";
import { createBearerCheck, createHostCheck, isLoopback } from "@toolyard/http-server";

/** Throws unless the request may be served. Returns whether the request comes from the hub. */
export type Authenticate = (headers: IncomingHttpHeaders) => { isHub: boolean };

interface TokenAuthOptions {
  host: string;
  allowedHosts: string[];
  token: string;
  /** The token of a hub that dials this port. Its holder can approve calls, so it never equals `token`. */
  hubToken?: string;
}

export function tokenAuth({ host, allowedHosts, token, hubToken }: TokenAuthOptions): Authenticate {
  const checkHost = createHostCheck(allowedHosts);
  const holders: [string, { isHub: boolean }][] = [[token, { isHub: false }]];
  if (hubToken !== undefined) holders.push([hubToken, { isHub: true }]);
  const checkBearer = createBearerCheck(holders);
  // A node that listens on the network is reached by whatever name the machine has there.
  const takesAnyHost = !isLoopback(host) && allowedHosts.length === 0;
  return (headers) => {
    checkHost(takesAnyHost ? "localhost" : headers.host, headers.origin);
    return checkBearer(headers.authorization);
  };
}
