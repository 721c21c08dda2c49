import { deferred, Failure, isFailure, type JsonObject, messageOf, RpcError } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Era, Implementation, Notification } from "@toolyard/mcp";
import {
  handshake,
  type KnownEras,
  modernRequest,
  otherEra,
  type Party,
  type ServerInfo,
} from "./handshake.ts";
import { Peer, type RequestOptions } from "./peer.ts";
import { SessionExpired, type Transport, type TransportEvents } from "./transports/transport.ts";

export interface ConnectionOptions {
  server: ServerConfig;
  identity: Implementation;
  shared: boolean;
  /** The era to try first. */
  era: Era;
  /** Each handshake adds to it. */
  eras: KnownEras;
  startTimeoutMs: number;
  openTransport(events: TransportEvents, connection: Connection): Transport;
}

/** One initialised link to a server, in whichever era it speaks. Constructing it starts it. */
export class Connection implements Party {
  readonly server: ServerConfig;
  readonly identity: Implementation;
  readonly eras: KnownEras;
  readonly ready: Promise<ServerInfo>;
  /** Hear the notifications that belong to no request. */
  readonly observers = new Set<(notification: Notification) => void>();
  /** How many subscribers each resource has, since a legacy server knows only of one. */
  readonly subscribers = new Map<string, number>();
  peer: Peer;
  greeting: ServerInfo | undefined;
  /** The level that a legacy server was last asked to log at. */
  logLevel: string | undefined;
  /** What it has been used for, which decides whether its stderr is logged. */
  use: "nothing" | "discovery" | "calls" = "nothing";
  /** While its lists are being read, the reader deals with announcements of change. */
  listing = false;
  readonly #options: ConnectionOptions;
  readonly #ended = deferred<string>();
  #closed = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.server = options.server;
    this.identity = options.identity;
    this.eras = options.eras;
    this.peer = this.#dial();
    this.ready = this.#start();
    const end = (): Promise<void> => this.peer.ended.then(this.#ended.resolve);
    this.ready.then(end, end);
  }

  /** Resolves with the reason, which continues the sentence `Server "x" …`. */
  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  /** While it starts, this is the era that it is trying. */
  get era(): Era {
    return this.greeting?.era ?? this.#options.era;
  }

  /** Whether the calls on it may be different callers'. */
  get isShared(): boolean {
    return this.#options.shared;
  }

  get isOpen(): boolean {
    return this.peer.isOpen;
  }

  /** Whether it ended by the server's doing, not ours. */
  get wasLost(): boolean {
    return !this.#closed && !this.peer.isOpen;
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (this.peer.isExpired) return Promise.reject(new SessionExpired(this.server.name));
    if (this.greeting?.era === "modern") return modernRequest(this, method, params, options);
    return this.peer.request(method, params, options.headers ? { ...options, headers: undefined } : options);
  }

  /** `reason` continues the sentence `Server "x" …`, for the calls that are still running. */
  close(reason?: string): Promise<void> {
    this.#closed = true;
    return this.peer.close(reason);
  }

  #dial(): Peer {
    return new Peer({
      server: this.server.name,
      shared: this.#options.shared,
      openTransport: (events) => this.#options.openTransport(events, this),
      hasServed: () => this.use === "calls",
      onNotice: (notification) => {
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
      this.greeting = await handshake(this, era).catch(async (error) => {
        if (this.eras[era] || this.server.transport !== "stdio" || !this.wasLost || timedOut) throw error;
        // Some servers exit on a first message of an era that they do not speak.
        this.peer = this.#dial();
        const greeting = await handshake(this, otherEra(era));
        this.eras[era] ??= false;
        return greeting;
      });
      return this.greeting;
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
