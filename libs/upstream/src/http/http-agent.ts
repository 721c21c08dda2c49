import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Agent, buildConnector, Dispatcher } from "undici";

/** Opens a stream to a host by other means than TCP, such as a tunnel. */
export type Dial = (hostname: string) => Promise<Duplex>;

/** The sockets to every HTTP server. Undici is loaded at the first request, since a worker makes none. */
export class HttpAgent {
  /** Errors from before a connection was made: after these, a request is known not to have run. */
  readonly connectErrors = new WeakSet<Error>();
  readonly #dial: Dial | undefined;
  #agent: Promise<Agent> | undefined;

  constructor(dial?: Dial) {
    this.#dial = dial;
  }

  async request(options: Dispatcher.RequestOptions): Promise<Dispatcher.ResponseData> {
    this.#agent ??= this.#open();
    return (await this.#agent).request(options);
  }

  async destroy(): Promise<void> {
    await (await this.#agent)?.destroy();
  }

  async #open(): Promise<Agent> {
    const { default: undici } = await import("undici");
    // A call's own deadline is the only one, so undici's five-minute defaults are turned off.
    const agent = new undici.Agent({
      headersTimeout: 0,
      bodyTimeout: 0,
      ...(this.#dial && dialOptions(this.#dial)),
    });
    return agent.on("connectionError", (_origin, _targets, error) => this.connectErrors.add(error));
  }
}

/** Each request dials a new stream, so a request whose peer has gone is known not to have run. */
function dialOptions(dial: Dial): Agent.Options {
  const connect: buildConnector.connector = ({ hostname }, done) => {
    // Undici uses no more of a socket than a Duplex has.
    dial(hostname).then(
      (stream) => done(null, stream as Socket),
      (error) => done(error, null),
    );
  };
  return { connect, pipelining: 0 };
}
