import { networkInterfaces } from "node:os";

/** The URL at which other machines reach a listener whose URL on this machine is `local`. */
export function advertisedUrl(host: string, local: string): string {
  if (!["0.0.0.0", "::", "[::]"].includes(host)) return local;
  const outward = Object.values(networkInterfaces())
    .flatMap((addresses = []) => addresses)
    // A link-local address has a scope, and means nothing to another machine.
    .filter(
      ({ internal, family, scopeid }) => !internal && (family === "IPv4" || (host !== "0.0.0.0" && !scopeid)),
    );
  const { address, family } = outward.find((one) => one.family === "IPv4") ?? outward[0] ?? {};
  if (address === undefined) return local;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${new URL(local).port || 80}`;
}
