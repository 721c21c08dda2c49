import ipaddr from "ipaddr.js";

/** The address that a URL's host is, unless it is a name. */
export function addressOf(hostname: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  const text = hostname.replace(/^\[(.*)\]$/, "$1");
  return ipaddr.isValid(text) ? ipaddr.process(text) : undefined;
}

export function isPrivateAddress(hostname: string): boolean {
  return (addressOf(hostname)?.range() ?? "unicast") !== "unicast";
}

export function isThisMachine(hostname: string): boolean {
  const range = addressOf(hostname)?.range();
  return range === "loopback" || range === "unspecified" || /(?:^|\.)localhost$/.test(hostname);
}
