import ipaddr from "ipaddr.js";
import { addressOf, isThisMachine } from "./addresses.ts";

type Env = Record<string, string | undefined>;

const SECURE = ["https:", "wss:"];

/**
 * The proxy that the environment names for a URL. This machine's own addresses never use one, since a proxy
 * would take them for its own and would see the tokens that are sent to them.
 */
export function proxyFor(url: URL, env: Env = process.env): URL | undefined {
  const isSecure = SECURE.includes(url.protocol);
  const proxy = proxyIn(env, isSecure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const host = url.hostname.replace(/\.$/, "");
  if (!proxy || isThisMachine(host)) return undefined;
  const port = url.port || (isSecure ? "443" : "80");
  const exceptions = settingOf(env, "NO_PROXY")
    .toLowerCase()
    .split(/[\s,;]+/);
  return exceptions.some((exception) => matches(exception, host, port)) ? undefined : proxy;
}

/** Throws if a proxy variable cannot be read, so that a service says so when it starts. */
export function checkProxySettings(env: Env): void {
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY"]) proxyIn(env, name);
}

function proxyIn(env: Env, name: string): URL | undefined {
  const text = settingOf(env, name);
  if (!text) return undefined;
  const proxy = URL.parse(text.includes("://") ? text : `http://${text}`);
  // The value is not quoted, since it may hold a password.
  if (!proxy || !isWellEscaped(proxy)) {
    throw new Error(
      `${name} is not a URL such as http://user:password@proxy:3128. Percent-encode any / ? # or % in the password`,
    );
  }
  if (!["http:", "https:"].includes(proxy.protocol))
    throw new Error(`${name} must name an http:// or https:// proxy`);
  return proxy;
}

/** An unescaped character in a password moves the rest of it into the path, query or fragment. */
function isWellEscaped({ pathname, search, hash, username, password }: URL): boolean {
  return !`${pathname}${search}${hash}`.includes("@") && !/%(?![\da-f]{2})/i.test(username + password);
}

/** The name in lower case wins, as it does in curl and Python. */
function settingOf(env: Env, name: string): string {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || "";
}

/** An exception is `*`, a range of addresses, or an address or a domain with an optional port. */
function matches(exception: string, host: string, port: string): boolean {
  if (exception === "*") return true;
  const address = addressOf(host);
  if (ipaddr.isValidCIDR(exception)) {
    const range = ipaddr.parseCIDR(exception);
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, name = exception, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (onlyPort !== port) return false;
  if (address) return address.toString() === addressOf(name)?.toString();
  const domain = name.replace(/^\*?\.|\.$/g, "");
  return host === domain || host.endsWith(`.${domain}`);
}
