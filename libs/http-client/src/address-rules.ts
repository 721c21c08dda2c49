import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { addressOf, isPrivateAddress } from "./addresses.ts";
import { proxyFor } from "./proxy-settings.ts";

/** Behind a proxy, a query for an outside name may never be answered. */
const PROXIED_LOOKUP_MS = 2000;
/** A name with no dot, or under a suffix that the public DNS does not delegate. */
const PRIVATE_NAME = /^[^.]+\.?$|\.(?:localhost|local|internal|home\.arpa|svc|lan|corp|home)\.?$/;

export type Network = "public" | "private";

/** A host is not on the network to which a request was restricted. Nothing was sent to it. */
export class WrongNetwork extends Error {
  constructor(expected: Network) {
    super(`leads to an address that is not ${expected}`);
  }
}

/** A host with any public address is public. So is a name that says nothing and does not resolve. */
export async function networkOf(url: URL): Promise<Network> {
  const hosts = await resolve(url.hostname, proxyFor(url) !== undefined);
  return hosts.every(isPrivateHost) ? "private" : "public";
}

/** Checks the very addresses that are connected to, so that DNS rebinding cannot get past the check. */
export function lookupOnly(network: Network): LookupFunction {
  return (hostname, options, done) => {
    lookup(hostname, { ...options, all: true }).then(
      (addresses) => {
        const [first] = addresses;
        if (!first || !addresses.every(({ address }) => isOn(network, address)))
          return done(new WrongNetwork(network), []);
        return options.all ? done(null, addresses) : done(null, first.address, first.family);
      },
      (error) => done(error, []),
    );
  };
}

/**
 * A proxy looks the name up itself, so the check is of what the name resolves to here. If it resolves to
 * something else there, that host still lacks a certificate for the name.
 */
export async function checkBeforeProxy(hostname: string, network: Network): Promise<void> {
  if (!(await resolve(hostname, true)).every((host) => isOn(network, host))) throw new WrongNetwork(network);
}

function isPrivateHost(host: string): boolean {
  return addressOf(host) ? isPrivateAddress(host) : PRIVATE_NAME.test(host);
}

function isOn(network: Network, host: string): boolean {
  return isPrivateHost(host) === (network === "private");
}

/** The host's addresses, or the host itself if it has none. */
async function resolve(hostname: string, isProxied: boolean): Promise<string[]> {
  if (addressOf(hostname)) return [hostname];
  const found = lookup(hostname, { all: true }).catch((): LookupAddress[] => []);
  const addresses = await (isProxied
    ? Promise.race([found, sleep(PROXIED_LOOKUP_MS, [], { ref: false })])
    : found);
  return addresses.length > 0 ? addresses.map(({ address }) => address) : [hostname];
}
