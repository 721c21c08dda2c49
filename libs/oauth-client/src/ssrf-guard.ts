import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { Failure, messageOf } from "@toolyard/base";
import { isLoopback } from "@toolyard/http-server";
import ipaddr from "ipaddr.js";

export const REQUEST_TIMEOUT_MS = 15_000;
const MAX_REPLY_MIB = 1;
const RELAYED_HEADERS = ["location", "cache-control", "expires"];

interface GuardedRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string | URLSearchParams;
  timeoutMs?: number;
}

/** Restricts the URLs in a server's metadata, so that a public server cannot point to a private address. */
export class SsrfGuard {
  readonly #server: URL;
  readonly isPublic: boolean;

  constructor(server: URL, isPublic: boolean) {
    this.#server = server;
    this.isPublic = isPublic;
  }

  /** A host name that does not resolve counts as public, which has the strictest rules. */
  static async of(server: URL): Promise<SsrfGuard> {
    const addresses = await lookup(withoutBrackets(server.hostname), { all: true }).catch(() => []);
    const isPublic = addresses.length === 0 || addresses.some(({ address }) => !isPrivate(address));
    return new SsrfGuard(server, isPublic);
  }

  /** Whether metadata may be read from the URL. A private server's must be on its own host or loopback. */
  isMetadataHost({ hostname }: URL): boolean {
    return this.isPublic || hostname === this.#server.hostname || isLoopback(hostname);
  }

  /** Checks the URL itself. `fetch` also checks the addresses that its host name resolves to. */
  check(text: string | URL): URL {
    const url = new URL(text);
    const isLocal = isLoopback(this.#server.hostname) && isLoopback(url.hostname);
    if (url.protocol !== "https:" && !(url.protocol === "http:" && isLocal))
      throw forbiddenUrl(url, "is not HTTPS");
    if (this.isPublic && isPrivate(withoutBrackets(url.hostname)))
      throw forbiddenUrl(url, "is a private address");
    return url;
  }

  /** Asks for JSON. It follows no redirect, so a credential never reaches another origin. */
  readonly fetch = async (text: string | URL, init: GuardedRequest = {}): Promise<Response> => {
    const url = new URL(text).origin === this.#server.origin ? new URL(text) : this.check(text);
    const { default: undici } = await import("undici");
    // A private server has laxer rules, so its name must not resolve to a public address later.
    const checksAddresses = this.isPublic || url.hostname === this.#server.hostname;
    const connect = checksAddresses ? { lookup: lookupOnly(this.isPublic ? "public" : "private", url) } : {};
    const dispatcher = new undici.Agent({ connect, maxResponseSize: MAX_REPLY_MIB * 2 ** 20 });
    const { timeoutMs = REQUEST_TIMEOUT_MS } = init;
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const reply = await undici.request(url, {
        method: init.method,
        headers: { ...init.headers, accept: "application/json", "user-agent": "toolyard" },
        body: init.body?.toString(),
        signal,
        dispatcher,
      });
      const headers = RELAYED_HEADERS.flatMap((name): [string, string][] =>
        reply.headers[name] ? [[name, `${reply.headers[name]}`]] : [],
      );
      return new Response((await reply.body.text()) || null, { status: reply.statusCode, headers });
    } catch (error) {
      if (error instanceof Failure) throw error;
      const unavailable = (why: string): Failure => new Failure("unavailable", `${url.origin} ${why}.`);
      if (signal.aborted) throw unavailable(`did not answer within ${timeoutMs / 1000} s`);
      if (error instanceof undici.errors.ResponseExceededMaxSizeError)
        throw unavailable(`sent a reply that is over the limit of ${MAX_REPLY_MIB} MiB`);
      const cause = error instanceof AggregateError ? error.errors[0] : error;
      throw unavailable(`cannot be reached: ${messageOf(cause)}`);
    } finally {
      await dispatcher.destroy();
    }
  };
}

/** Checks the very addresses that are connected to, so that DNS rebinding cannot get past the check. */
function lookupOnly(network: "public" | "private", url: URL): LookupFunction {
  return (hostname, options, done) => {
    lookup(hostname, { ...options, all: true }).then(
      (addresses) => {
        const [first] = addresses;
        if (!first || addresses.some(({ address }) => isPrivate(address) !== (network === "private")))
          return done(forbiddenUrl(url, `leads to an address that is not ${network}`), []);
        return options.all ? done(null, addresses) : done(null, first.address, first.family);
      },
      (error) => done(error, []),
    );
  };
}

function isPrivate(host: string): boolean {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() !== "unicast" : isLoopback(host);
}

function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}

function forbiddenUrl({ protocol, host }: URL, fault: string): Failure {
  return new Failure(
    "forbidden",
    `The server's sign-in metadata points to ${protocol}//${host}, which ${fault}.`,
  );
}
