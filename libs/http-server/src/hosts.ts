import { Failure } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";

type CheckHost = (host: string | undefined, origin: string | undefined) => void;

export function isLoopback(hostname: string): boolean {
  return ["localhost", "[::1]", "::1"].includes(hostname) || /^127(\.\d{1,3}){3}$/.test(hostname);
}

/** Serves only known host names, since a web page can point its own name at this machine (DNS rebinding). */
export function createHostCheck(allowed: string[]): CheckHost {
  const hostnames = new Set(allowed.map(parseAllowed));
  const isKnown = (hostname: string | undefined): boolean =>
    hostname !== undefined && (isLoopback(hostname) || hostnames.has(hostname));
  return (host, origin) => {
    if (!isKnown(/^(\[[\da-f:.]+\]|[^:]+)(?::\d*)?$/.exec(host?.toLowerCase() ?? "")?.[1])) {
      throw new Failure("forbidden", "This Host is not served. Name it with --allowed-host.");
    }
    if (origin !== undefined && !isKnown(URL.parse(origin)?.hostname)) {
      throw new Failure(
        "forbidden",
        "Pages from this Origin may not call here. Name it with --allowed-host.",
      );
    }
  };
}

/** People write a host as a name, with a port, or as a whole URL. */
function parseAllowed(text: string): string {
  const hostname = URL.parse(text.includes("://") ? text : `http://${text}`)?.hostname;
  if (hostname && !hostname.includes("*")) return hostname;
  throw new ConfigError(
    `"${text}" is not a host name. Allow each host by its exact name, such as mcp.example.com.`,
  );
}
