import { Failure, isFailure, type JsonObject, messageOf, RpcError } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Era, Implementation, Notification } from "@toolyard/mcp";
import type { ServerKind } from "../server-kind/server-kind.ts";
import { SessionExpired, type Transport, type TransportEvents } from "../transport/transport.ts";
import { type ClientState, handshake, modernRequest, otherEra, type ServerInfo } from "./handshake.ts";
import { JsonRpcPeer, type RequestOptions } from "./json-rpc-peer.ts";

export interface ConnectionOptions extends Omit<ClientState, "peer"> {
  shared: boolean;
  /** The era to try first. */
  era: Era;
  startTimeoutMs: number;
  openTransport(events: TransportEvents, connection: Connection): Transport;
}

/** One MCP connection to a server, in whichever era it speaks. The constructor starts the handshake. */
export class Connection implements ClientState {
  readonly server: ServerConfig;
  readonly kind: ServerKind;
  readonly identity: Implementation;
  readonly eras: ClientState["eras"];
  /** Whether calls from different callers may use the connection. */
  readonly isShared: boolean;
  readonly ready: Promise<ServerInfo>;
  /** Resolves with the reason, which continues the sentence `Server "x" …`. */
  readonly ended: Promise<string>;
  /** Listeners for the notifications that belong to no request. */
  readonly observers = new Set<(notification: Notification) => void>();
  /** The number of subscribers to each resource. A legacy server sees them as one subscription. */
  readonly subscribers = new Map<string, number>();
  peer: JsonRpcPeer;
  /** Set once the handshake has succeeded. */
  serverInfo: ServerInfo | undefined;
  /** The level that a legacy server was last asked to log at. */
  logLevel: string | undefined;
  /** What the connection has been used for, which decides whether its stderr is logged. */
  use: "nothing" | "discovery" | "calls" = "nothing";
  /** True while `readManifest` runs, which handles `list_changed` notifications itself. */
  isListing = false;
  readonly #options: ConnectionOptions;
  #closed = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.server = options.server;
    this.kind = options.kind;
    this.identity = options.identity;
    this.eras = options.eras;
    this.isShared = options.shared;
    this.peer = this.#openPeer();
    this.ready = this.#start();
    // A start can replace the peer, so the peer is read only when the start has settled.
    const peerEnded = (): Promise<string> => this.peer.ended;
    this.ended = this.ready.then(peerEnded, peerEnded);
  }

  /** During the handshake, this is the era that is being tried. */
  get era(): Era {
    return this.serverInfo?.era ?? this.#options.era;
  }

  get isOpen(): boolean {
    return this.peer.isOpen;
  }

  /** Whether the server ended the connection, rather than Toolyard. */
  get wasLost(): boolean {
    return !this.#closed && !this.peer.isOpen;
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (this.peer.isExpired) return Promise.reject(new SessionExpired(this.server.name));
    if (this.serverInfo?.era === "modern") return modernRequest(this, method, params, options);
    return this.peer.request(method, params, options.headers ? { ...options, headers: undefined } : options);
  }

  /** `reason` continues the sentence `Server "x" …`, for the calls that are still running. */
  close(reason?: string): Promise<void> {
    this.#closed = true;
    return this.peer.close(reason);
  }

  #openPeer(): JsonRpcPeer {
    return new JsonRpcPeer({
      server: this.server.name,
      shared: this.isShared,
      openTransport: (events) => this.#options.openTransport(events, this),
      hasServedCalls: () => this.use === "calls",
      onUnattributed: (notification) => {
        for (const observer of this.observers) observer(notification);
      },
    });
  }

  async #start(): Promise<ServerInfo> {
    const { startTimeoutMs, era } = this.#options;
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      void this.peer.close(`did not answer within ${startTimeoutMs / 1000} s of starting`);
    }, startTimeoutMs);
    try {
      this.serverInfo = await handshake(this, era).catch(async (error) => {
        if (this.eras[era] || !this.kind.startsProcess || !this.wasLost || timedOut) throw error;
        // Some servers exit on a first message of an era that they do not speak.
        this.peer = this.#openPeer();
        const serverInfo = await handshake(this, otherEra(era));
        this.eras[era] ??= false;
        return serverInfo;
      });
      return this.serverInfo;
    } catch (error) {
      void this.peer.close();
      if (error instanceof SessionExpired || isFailure(error, "sign_in_needed")) throw error;
      const prefix = error instanceof RpcError ? `Server "${this.server.name}" refused the handshake: ` : "";
      throw new Failure("unavailable", prefix + messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }
}
