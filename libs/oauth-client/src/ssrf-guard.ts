import { Failure, objectOf } from "@toolyard/base";
import { HttpAgent, isPrivateAddress, networkOf, networkReasonOf, WrongNetwork } from "@toolyard/http-client";
import { isLoopback } from "@toolyard/http-server";

export const REQUEST_TIMEOUT_MS = 15_000;
const MAX_REPLY_MIB = 1;
const RELAYED_HEADERS = ["location", "cache-control", "expires", "retry-after"];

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

  static async of(server: URL): Promise<SsrfGuard> {
    return new SsrfGuard(server, (await networkOf(server)) === "public");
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
    if (this.isPublic && (isPrivateAddress(url.hostname) || isLoopback(url.hostname)))
      throw forbiddenUrl(url, "is a private address");
    return url;
  }

  /** Asks for JSON. It follows no redirect, so a credential never reaches another origin. */
  readonly fetch = async (text: string | URL, init: GuardedRequest = {}): Promise<Response> => {
    const url = new URL(text).origin === this.#server.origin ? new URL(text) : this.check(text);
    // A private server has laxer rules, so its name must not resolve to a public address later.
    const ownNetwork = url.hostname === this.#server.hostname ? "private" : undefined;
    const network = this.isPublic ? "public" : ownNetwork;
    const agent = new HttpAgent({ network, maxResponseBytes: MAX_REPLY_MIB * 2 ** 20 });
    const { timeoutMs = REQUEST_TIMEOUT_MS } = init;
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const reply = await agent.request(url, {
        method: init.method ?? "GET",
        headers: { ...init.headers, accept: "application/json", "user-agent": "toolyard" },
        body: init.body?.toString(),
        signal,
      });
      const headers = RELAYED_HEADERS.flatMap((name): [string, string][] =>
        reply.headers[name] ? [[name, `${reply.headers[name]}`]] : [],
      );
      return new Response((await reply.body.text()) || null, { status: reply.statusCode, headers });
    } catch (error) {
      if (error instanceof WrongNetwork) throw forbiddenUrl(url, error.message);
      const unavailable = (why: string): Failure => new Failure("unavailable", `${url.origin} ${why}.`);
      if (signal.aborted) throw unavailable(`did not answer within ${timeoutMs / 1000} s`);
      if (objectOf(error).code === "UND_ERR_RES_EXCEEDED_MAX_SIZE")
        throw unavailable(`sent a reply that is over the limit of ${MAX_REPLY_MIB} MiB`);
      throw unavailable(`cannot be reached: ${networkReasonOf(error)}`);
    } finally {
      await agent.destroy();
    }
  };
}

function forbiddenUrl({ protocol, host }: URL, fault: string): Failure {
  return new Failure(
    "forbidden",
    `The server's sign-in metadata points to ${protocol}//${host}, which ${fault}.`,
  );
}
