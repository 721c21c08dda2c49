import { once } from "node:events";
import { createServer, IncomingMessage, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { type Duplex, duplexPair } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "@toolyard/base";

/** Longer than common load balancers keep an idle connection, so that they never reuse one that we closed. */
const KEEP_ALIVE_MS = 75_000;
const LARGE_BODY_BYTES = 256 * 1024;

/** Handles the requests that upgrade from HTTP to another protocol. */
export interface UpgradeHandler {
  wants(request: IncomingMessage): boolean;
  serve(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** An HTTP server that can be drained. */
export class HttpListener {
  readonly #server: Server;
  #unanswered = 0;

  constructor(serve: RequestListener, upgrades?: UpgradeHandler) {
    const options = { keepAliveTimeout: KEEP_ALIVE_MS, IncomingMessage: upgrades && upgradingOnly(upgrades) };
    this.#server = createServer(options, (incoming, outgoing) => {
      if (!this.#server.listening) outgoing.setHeader("connection", "close");
      this.#unanswered++;
      outgoing.on("close", () => this.#unanswered--);
      if (
        Number(incoming.headers["content-length"]) > LARGE_BODY_BYTES ||
        incoming.headers["transfer-encoding"]
      )
        outgoing.on("prefinish", () => incoming.complete || discardSlowly(incoming));
      serve(incoming, outgoing);
    });
    if (upgrades) this.#server.on("upgrade", upgrades.serve);
  }

  /** Serves a connection that did not come through the port, such as a tunnel's. */
  accept(connection: Duplex): void {
    this.#server.emit("connection", connection);
  }

  /** Opens a connection from within this process. */
  connect(): Duplex {
    const [ours, theirs] = duplexPair();
    // Unlike a socket, one side of a pair does not close with the other.
    ours.on("close", () => theirs.destroy());
    theirs.on("close", () => ours.push(null));
    // A timeout drops a client that has stopped reading, which here would be this process itself.
    this.accept(Object.assign(theirs, { setTimeout: () => theirs }));
    return ours;
  }

  /** Resolves with the URL at which this machine reaches it. */
  async listen(host: string, port: number, flag = "--port"): Promise<string> {
    await once(this.#server.listen(port, host.replace(/^\[(.*)\]$/, "$1")), "listening").catch((error) => {
      const why =
        error.code === "EADDRINUSE" ? `the port is in use. Choose another with ${flag}.` : messageOf(error);
      throw new Failure("unavailable", `Cannot listen on ${host}:${port}: ${why}`);
    });
    // A server on a port, as opposed to a pipe, always has this kind of address.
    const { address, family, port: bound } = this.#server.address() as AddressInfo;
    if (address === "0.0.0.0" || address === "::") return `http://127.0.0.1:${bound}`;
    return `http://${family === "IPv6" ? `[${address}]` : address}:${bound}`;
  }

  /**
   * Takes no more connections, and says whether every request has been answered. Connections are not
   * waited for: clients open some ahead of need, and never send anything on them.
   */
  drain(): boolean {
    if (this.#server.listening) this.#server.close();
    return this.#unanswered === 0;
  }

  destroy(): void {
    this.#server.closeAllConnections();
  }
}

let lastDiscard: Promise<void> = Promise.resolve();

/**
 * Some clients read no refusal until they have sent their whole body. Reading many such bodies at full speed
 * would keep the garbage collector busy, so all of them together get one chunk in a millisecond.
 */
function discardSlowly(incoming: IncomingMessage): void {
  incoming.on("data", () => {
    incoming.pause();
    lastDiscard = lastDiscard.then(() => sleep(1)).then(() => void incoming.resume());
  });
}

/**
 * With a listener for upgrades, Node 20 gives it every request that offers one, and Java's client offers
 * h2c on ordinary requests. Later versions have `shouldUpgradeCallback` for this.
 */
function upgradingOnly({ wants }: UpgradeHandler): typeof IncomingMessage {
  return class extends IncomingMessage {
    declare offersUpgrade: boolean;

    get upgrade(): boolean {
      return this.offersUpgrade && (this.method === "CONNECT" || wants(this));
    }

    set upgrade(isOffered: boolean) {
      this.offersUpgrade = isOffered;
    }
  };
}
