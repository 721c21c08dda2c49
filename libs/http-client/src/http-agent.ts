import { withFields } from "@toolyard/base";
import type { Dispatcher } from "undici";
import { ConnectError, proxyStatusOf } from "./errors.ts";
import type { HttpAgentOptions, Router } from "./router.ts";

/** The limit that Node's own `fetch` has. */
const FETCH_SILENCE_MS = 300_000;

/** Libraries disagree on the type of a body. */
type Fetch = (
  input: string | URL | Request,
  init?: Omit<RequestInit, "body"> & { body?: unknown },
) => Promise<Response>;

/** Headers are a plain object, since undici's proxy agent drops any other kind. */
type AgentRequest = Omit<Dispatcher.RequestOptions, "origin" | "path" | "headers"> & {
  headers?: Record<string, string | string[] | undefined>;
};

/**
 * All of Toolyard's outgoing HTTP passes through one of these, which applies the proxy variables and the
 * address rules. Undici is loaded at the first request, since many processes make none.
 */
export class HttpAgent {
  readonly #options: HttpAgentOptions;
  #router: Promise<Router> | undefined;

  constructor(options: HttpAgentOptions = {}) {
    this.#options = options;
  }

  /** Follows no redirect. It throws a `ConnectError` if the request is known not to have run. */
  async request(
    url: Pick<URL, "origin" | "pathname" | "search">,
    request: AgentRequest,
  ): Promise<Dispatcher.ResponseData> {
    const router = await this.#open();
    const { origin, pathname, search } = url;
    try {
      return await router.request(withFields(request, { origin, path: pathname + search }));
    } catch (error) {
      throw proxyStatusOf(error) ? new ConnectError(error, router.proxyOf(origin)) : error;
    }
  }

  readonly fetch: Fetch = async (input, init) => {
    const dispatcher: unknown = await this.#open();
    // Node's types describe the undici that it bundles, whose dispatchers have the same interface.
    return globalThis.fetch(input, { ...init, dispatcher } as RequestInit);
  };

  async destroy(): Promise<void> {
    await (await this.#router)?.destroy();
  }

  #open(): Promise<Router> {
    this.#router ??= import("./router.ts").then(({ Router }) => new Router(this.#options));
    return this.#router;
  }
}

/** Takes the place of the global `fetch`, which knows nothing of proxies. */
export const httpFetch: Fetch = new HttpAgent({ silenceMs: FETCH_SILENCE_MS }).fetch;
