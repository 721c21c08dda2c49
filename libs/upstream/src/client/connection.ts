import { Failure, isFailure, type JsonObject, messageOf, RpcError, retryAfterOf } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Era, Implementation, Notification } from "@toolyard/mcp";
import type { ServerKind } from "../server-kind/server-kind.ts";
import {
  type ConnectionUse,
  HttpStatusError,
  SessionExpired,
  type Transport,
  type TransportEvents,
  WrongTransport,
} from "../transport/transport.ts";
import { type ClientState, handshake, modernRequest, otherEra, type ServerInfo } from "./handshake.ts";
import { JsonRpcPeer, type RequestOptions } from "./json-rpc-peer.ts";

export interface TransportChoice {
  kind: ServerKind;
  open(events: TransportEvents, connection: ConnectionUse): Transport;
}

export interface ConnectionOptions extends Omit<ClientState, "peer" | "kind"> {
  shared: boolean;
  /** The era to try first. */
  era: Era;
  startTimeoutMs: number;
  transport: TransportChoice;
  /** Tried if the server turns out not to speak `transport`. */
  fallback?: TransportChoice;
}

/** One MCP connection to a server, in whichever era it speaks. The constructor starts the handshake. */
export class Connection implements ClientState, ConnectionUse {
  readonly server: ServerConfig;
  readonly declaresUi: boolean;
  readonly identity: Implementation;
  readonly eras: ClientState["eras"];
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
  use: ConnectionUse["use"] = "nothing";
  /** True while `readManifest` runs, which handles `list_changed` notifications itself. */
  isListing = false;
  readonly #options: ConnectionOptions;
  #transport: TransportChoice;
  #closed = false;
  #timedOut = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.server = options.server;
    this.#transport = options.transport;
    this.declaresUi = options.declaresUi;
    this.identity = options.identity;
    this.eras = options.eras;
    this.isShared = options.shared;
    this.peer = this.#openPeer();
    this.ready = this.#start();
    // A start can replace the peer, so the peer is read only when the start has settled.
    const peerEnded = (): Promise<string> => this.peer.ended;
    this.ended = this.ready.then(peerEnded, peerEnded);
  }

  get kind(): ServerKind {
    return this.#transport.kind;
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
      openTransport: (events) => this.#transport.open(events, this),
      hasServedCalls: () => this.use === "calls",
      onUnattributed: (notification) => {
        for (const observer of this.observers) observer(notification);
      },
    });
  }

  async #start(): Promise<ServerInfo> {
    const { startTimeoutMs } = this.#options;
    const timer = setTimeout(() => {
      this.#timedOut = true;
      void this.peer.close(`did not answer within ${startTimeoutMs / 1000} s of starting`);
    }, startTimeoutMs);
    try {
      this.serverInfo = await handshake(this, this.#options.era).catch((error) =>
        this.kind.startsProcess ? this.#restartInOtherEra(error) : this.#tryFallback(error),
      );
      return this.serverInfo;
    } catch (error) {
      void this.peer.close();
      if (error instanceof SessionExpired || isFailure(error, "sign_in_needed", "rate_limited")) throw error;
      const prefix = error instanceof RpcError ? `Server "${this.server.name}" refused the handshake: ` : "";
      throw new Failure("unavailable", prefix + messageOf(error), retryAfterOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  /** Some servers exit on a first message of an era that they do not speak. */
  async #restartInOtherEra(error: unknown): Promise<ServerInfo> {
    const { era } = this.#options;
    if (this.eras[era] || !this.wasLost || this.#timedOut) throw error;
    this.peer = this.#openPeer();
    const serverInfo = await handshake(this, otherEra(era));
    this.eras[era] ??= false;
    return serverInfo;
  }

  async #tryFallback(error: unknown): Promise<ServerInfo> {
    const { fallback, era } = this.#options;
    if (!fallback || !suggestsOtherTransport(error) || this.#closed || this.#timedOut) throw error;
    void this.peer.close();
    this.#transport = fallback;
    this.peer = this.#openPeer();
    return handshake(this, era).catch((second) => {
      // If neither transport is there, the first refusal says more.
      throw suggestsOtherTransport(second) || this.#timedOut ? error : second;
    });
  }
}

/** The specification names 400, 404 and 405. Web frameworks also refuse a method that they lack with the others. */
function suggestsOtherTransport(error: unknown): boolean {
  if (error instanceof HttpStatusError) return [400, 404, 405, 406, 415, 501].includes(error.httpStatus);
  return error instanceof WrongTransport;
}
