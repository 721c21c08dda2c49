import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { Failure, messageOf } from "@toolyard/base";
import { isLoopback } from "@toolyard/http-server";
import ipaddr from "ipaddr.js";

export const REQUEST_MS = 15_000;
const MAX_REPLY_MIB = 1;

/** Where a server's metadata may send us: no further in than the server itself is. */
export class SsrfGuard {
  readonly #server: URL;
  readonly isPublic: boolean;

  constructor(server: URL, isPublic: boolean) {
    this.#server = server;
    this.isPublic = isPublic;
  }

  /** A name that does not resolve gets the strictest rules. */
  static async of(server: URL): Promise<SsrfGuard> {
    const found = await lookup(bare(server.hostname), { all: true }).catch(() => []);
    return new SsrfGuard(server, found.length === 0 || found.some(({ address }) => !isPrivate(address)));
  }

  /** Whether the server may be believed if it speaks from there. A private one's word goes further. */
  isServersOwn({ hostname }: URL): boolean {
    return this.isPublic || hostname === this.#server.hostname || isLoopback(hostname);
  }

  /** What can be judged without a connection. `fetch` also judges the addresses that a name leads to. */
  check(text: string | URL): URL {
    const url = new URL(text);
    const isLocal = isLoopback(this.#server.hostname) && isLoopback(url.hostname);
    if (url.protocol !== "https:" && !(url.protocol === "http:" && isLocal))
      throw refusal(url, "is not HTTPS");
    if (this.isPublic && isPrivate(bare(url.hostname))) throw refusal(url, "is a private address");
    return url;
  }

  /** It follows no redirect, so no credential can follow one. */
  readonly fetch = async (text: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(text).origin === this.#server.origin ? new URL(text) : this.check(text);
    const { default: undici } = await import("undici");
    // A name that was judged private must stay so, or it would have had the rules lifted for nothing.
    const isJudged = this.isPublic || url.hostname === this.#server.hostname;
    const connect = isJudged ? { lookup: lookUpOn(this.isPublic ? "public" : "private", url) } : {};
    const dispatcher = new undici.Agent({ connect, maxResponseSize: MAX_REPLY_MIB * 2 ** 20 });
    const signal = AbortSignal.timeout(REQUEST_MS);
    try {
      const {
        statusCode: status,
        headers,
        body,
      } = await undici.request(url, {
        method: init.method,
        headers: { "user-agent": "toolyard", ...Object.fromEntries(new Headers(init.headers)) },
        body: init.body?.toString(),
        signal,
        dispatcher,
      });
      const location = headers.location?.toString();
      return new Response((await body.text()) || null, { status, headers: location ? { location } : {} });
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (signal.aborted)
        throw new Failure("unavailable", `${url.origin} did not answer within ${REQUEST_MS / 1000} s.`);
      if (error instanceof undici.errors.ResponseExceededMaxSizeError)
        throw new Failure(
          "unavailable",
          `${url.origin} sent a reply that is over the limit of ${MAX_REPLY_MIB} MiB.`,
        );
      const cause = error instanceof AggregateError ? error.errors[0] : error;
      throw new Failure("unavailable", `${url.origin} cannot be reached: ${messageOf(cause)}.`);
    } finally {
      await dispatcher.destroy();
    }
  };
}

/** The addresses that are judged are those that are connected to, so a name cannot change in between. */
function lookUpOn(side: "public" | "private", url: URL): LookupFunction {
  return (hostname, options, done) => {
    lookup(hostname, { ...options, all: true }).then(
      (found) => {
        const [first] = found;
        if (!first || found.some(({ address }) => isPrivate(address) !== (side === "private")))
          return done(refusal(url, `leads to an address that is not ${side}`), []);
        return options.all ? done(null, found) : done(null, first.address, first.family);
      },
      (error) => done(error, []),
    );
  };
}

function isPrivate(host: string): boolean {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() !== "unicast" : isLoopback(host);
}

function bare(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}

function refusal({ protocol, host }: URL, fault: string): Failure {
  return new Failure(
    "forbidden",
    `The server's sign-in metadata points to ${protocol}//${host}, which ${fault}.`,
  );
}
