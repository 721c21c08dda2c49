import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { Failure } from "@toolyard/base";
import { Agent, buildConnector, Dispatcher, Pool, ProxyAgent } from "undici";
import { checkBeforeProxy, lookupOnly, type Network, WrongNetwork } from "./address-rules.ts";
import { ConnectError } from "./errors.ts";
import { proxyFor } from "./proxy-settings.ts";

/** The time that a proxy has to open a tunnel. */
const PROXY_CONNECT_MS = 15_000;

/** Opens a stream to a host by other means than TCP, such as a node's tunnel. */
export type Dial = (hostname: string) => Promise<Duplex>;

export interface HttpAgentOptions {
  /** Takes the place of the network, and so of any proxy. */
  dial?: Dial;
  /** Refuses a host name that leads anywhere else, with a `WrongNetwork`. */
  network?: Network;
  /** The longest silence in a reply. By default the caller's own deadline is the only one. */
  silenceMs?: number;
  maxResponseBytes?: number;
}

/** Sends each request directly, or through the proxy that the environment names for its origin. */
export class Router extends Dispatcher {
  readonly #options: HttpAgentOptions;
  readonly #limits: Pool.Options;
  readonly #direct: Agent;
  readonly #proxies = new Map<string, ProxyAgent>();

  constructor(options: HttpAgentOptions) {
    super();
    const { dial, network, silenceMs = 0, maxResponseBytes } = options;
    this.#options = options;
    this.#limits = { headersTimeout: silenceMs, bodyTimeout: silenceMs, maxResponseSize: maxResponseBytes };
    const connect = dial ? dialConnector(dial) : buildConnector({ lookup: network && lookupOnly(network) });
    this.#direct = new Agent({
      ...this.#limits,
      connect: withConnectErrors(connect),
      // Each request dials a new stream, so a request whose peer has gone is known not to have run.
      ...(dial && { pipelining: 0 }),
    });
  }

  /** Throws a `ConnectError` if the proxy's variable cannot be read. */
  proxyOf(origin: string | URL | undefined): URL | undefined {
    try {
      return this.#options.dial ? undefined : proxyFor(new URL(origin ?? ""));
    } catch (error) {
      throw new ConnectError(error);
    }
  }

  override dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const proxy = this.proxyOf(request.origin);
    return (proxy ? this.#agentOf(proxy) : this.#direct).dispatch(request, handler);
  }

  override async destroy(): Promise<void> {
    await Promise.all([this.#direct, ...this.#proxies.values()].map((agent) => agent.destroy()));
  }

  #agentOf(proxy: URL): ProxyAgent {
    const known = this.#proxies.get(proxy.href);
    if (known) return known;
    const agent = new ProxyAgent({
      uri: proxy.href,
      // Proxies open tunnels to port 443 alone by default, so plain HTTP is sent as ordinary requests.
      proxyTunnel: false,
      clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: PROXY_CONNECT_MS }),
      factory: (origin, options) => {
        // Undici's type for these options is `Object`.
        const { connect } = options as { connect: buildConnector.connector };
        const checked = this.#options.network ? withNetworkCheck(connect, this.#options.network) : connect;
        return new Pool(origin, { ...this.#limits, connect: withConnectErrors(checked, proxy) });
      },
    });
    this.#proxies.set(proxy.href, agent);
    return agent;
  }
}

function dialConnector(dial: Dial): buildConnector.connector {
  return ({ hostname }, done) => {
    // Undici uses no more of a socket than a Duplex has.
    dial(hostname).then(
      (stream) => done(null, stream as Socket),
      (error) => done(error, null),
    );
  };
}

function withNetworkCheck(connect: buildConnector.connector, network: Network): buildConnector.connector {
  return (options, done) => {
    checkBeforeProxy(options.hostname, network).then(
      () => connect(options, done),
      (error) => done(error, null),
    );
  };
}

function withConnectErrors(connect: buildConnector.connector, proxy?: URL): buildConnector.connector {
  return (options, done) =>
    connect(options, (error, socket) => {
      if (!error) return done(null, socket);
      const isExplained = error instanceof Failure || error instanceof WrongNetwork;
      done(isExplained ? error : new ConnectError(error, proxy), null);
    });
}
