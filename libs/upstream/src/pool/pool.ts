import { maskSecrets, type ServerConfig } from "@toolyard/config";
import {
  Failure,
  isFailure,
  type JsonObject,
  LIST_KINDS,
  type Line,
  messageOf,
  type Notification,
  objectOf,
  unlessAborted,
} from "@toolyard/protocol";
import type { Call, Subscription } from "../call.ts";
import type { Connection } from "../connection.ts";
import { type Offer, readOffer } from "../discovery.ts";
import type { MeterQueue, MeterSpare } from "../meters.ts";
import { relayToLegacy } from "../relay/to-legacy.ts";
import { relayToModern } from "../relay/to-modern.ts";
import { followLists, followResource, type Subscriber } from "../subscriptions.ts";
import { Refused, SessionExpired } from "../transports/transport.ts";
import { Connector, type Surroundings } from "./connector.ts";
import { Kept } from "./kept.ts";
import type { Lease } from "./lease.ts";
import { Slots } from "./slots.ts";
import { Spares } from "./spares.ts";

/** What a server said outside any call. */
export type UpstreamEvent =
  | { type: "lists_changed"; server: string; holder?: string }
  | { type: "log"; affinity: string; notification: Notification };

export interface PoolOptions extends Surroundings {
  /** Off for a command that makes its calls and exits: it wants no spares and no watching. */
  longLived: boolean;
  /** Whether other processes serve the same callers, so that a caller's next request may go elsewhere. */
  isOneOfMany?: boolean;
  onEvent(event: UpstreamEvent): void;
  meterQueue: MeterQueue;
  meterSpare: MeterSpare;
}

/** One server's connections, handed out as its `isolation` says. */
export class Pool {
  readonly #server: ServerConfig;
  readonly #options: PoolOptions;
  readonly #connector: Connector;
  readonly #slots: Slots;
  readonly #spares: Spares;
  readonly #kept: Kept;
  /** The long-lived connection: a `shared` server's only one, and how an HTTP server is watched. */
  #resident: Connection | undefined;
  #calls = 0;
  #onIdle: (() => void) | undefined;

  constructor(server: ServerConfig, options: PoolOptions) {
    this.#server = server;
    this.#options = options;
    this.#connector = new Connector(server, options, () => this.#announceChange());
    this.#slots = new Slots(server);
    this.#kept = new Kept(server);
    const spares = options.longLived ? server.spares : 0;
    this.#spares = new Spares(
      () => this.#connector.connect(false),
      spares,
      server.idleTimeoutSeconds * 1000,
      (isHit) => options.meterSpare(server, isHit),
    );
  }

  async call(call: Call, line: Line, onStart?: () => Promise<void>): Promise<JsonObject> {
    const queued = this.#slots.take(line.signal);
    this.#calls++;
    try {
      if (queued) await this.#options.meterQueue(this.#server, queued);
      try {
        if (onStart) await onStart();
        const result = await this.#onceMoreIfExpired(() => this.#relay(call, line));
        this.#connector.restarts.worked();
        return result;
      } catch (error) {
        throw this.#masked(error);
      } finally {
        this.#slots.free();
      }
    } finally {
      if (--this.#calls === 0) this.#onIdle?.();
    }
  }

  subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    return this.#onceMoreIfExpired(() => this.#follow(subscription, subscriber)).catch((error) => {
      throw this.#masked(error);
    });
  }

  async discover(signal: AbortSignal): Promise<Offer> {
    const mask = (text: string): string => maskSecrets(text, this.#connector.secrets);
    try {
      const offer = await this.#onceMoreIfExpired(() => this.#readOffer(signal));
      return { ...offer, warnings: offer.warnings.map(mask) };
    } catch (error) {
      if (isFailure(error, "sign_in_needed")) throw this.#masked(error);
      throw new Failure("unavailable", mask(messageOf(error)));
    }
  }

  release(affinity: string): void {
    this.#kept.release(affinity);
  }

  /** Resolves when no call is running or queued. */
  async idle(): Promise<void> {
    this.#spares.clear();
    if (this.#calls === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  close(): Promise<void> {
    this.#spares.clear();
    return this.#connector.close();
  }

  async #relay(call: Call, line: Line): Promise<JsonObject> {
    const { connection, exclusive, release } = await this.#ready(line.signal, () => {
      if (this.#server.isolation === "session" || call.pinned) return this.#sessionLease(call.affinity);
      const fresh = this.#spares.take();
      return { connection: fresh, exclusive: true, release: () => void fresh.close() };
    });
    try {
      if (connection.greeting?.era === "legacy") return await relayToLegacy(connection, call, line);
      // A process may keep what it asked in memory, so it must still be there when the answer comes.
      const isFoundAgain = this.#server.isolation === "session" || !this.#options.isOneOfMany;
      return await relayToModern(connection, call, line, call.retries && !exclusive && isFoundAgain);
    } finally {
      release();
    }
  }

  async #follow({ uri, affinity }: Subscription, subscriber: Subscriber): Promise<never> {
    const lease = await this.#ready(subscriber.signal, () => {
      if (this.#server.isolation === "session") return this.#sessionLease(affinity);
      return this.#kept.lease(`subscriptions ${affinity}`, 0, () => this.#spares.take());
    });
    return followResource(lease.connection, uri, subscriber).finally(lease.release);
  }

  /** Leases a ready connection: the resident one if it serves everyone, else the one that `own` gives. */
  async #ready(signal: AbortSignal, own: () => Lease): Promise<Lease> {
    const { transport, isolation } = this.#server;
    if (transport === "http" && !this.#connector.era)
      await unlessAborted(this.#residentLease().connection.ready, signal);
    signal.throwIfAborted();
    // To a modern HTTP server each call is a request of its own, so there is nothing to isolate.
    const isStateless = transport === "http" && this.#connector.era === "modern";
    const lease = isolation === "shared" || isStateless ? this.#residentLease() : own();
    const { connection } = lease;
    try {
      if (!connection.greeting) await unlessAborted(connection.ready, signal);
      if (isStateless && isolation !== "shared" && connection.greeting?.era === "legacy")
        return this.#ready(signal, own);
    } catch (error) {
      lease.release();
      throw error;
    }
    connection.use = "calls";
    return lease;
  }

  #sessionLease(affinity: string): Lease {
    return this.#kept.lease(affinity, this.#server.idleTimeoutSeconds * 1000, () => {
      const connection = this.#spares.take();
      connection.observers.add((notification) => {
        if (notification.method === "notifications/message")
          this.#options.onEvent({ type: "log", affinity, notification });
      });
      return connection;
    });
  }

  #residentLease(): Lease {
    if (!this.#resident?.isOpen) this.#resident = this.#openResident();
    return { connection: this.#resident, exclusive: false, release: () => {} };
  }

  #openResident(): Connection {
    const connection = this.#connector.connect(true);
    if (!this.#options.longLived) return connection;
    // A failed start is reported to whoever asked for the connection.
    followLists(connection, () => this.#announceChange()).catch(() => {});
    void connection.ended.then((reason) => {
      if (!connection.wasLost || !connection.greeting) return;
      this.#connector.restarts.failed(`Server "${this.#server.name}" ${reason}.`);
      this.#announceChange();
    });
    return connection;
  }

  async #readOffer(signal: AbortSignal): Promise<Offer> {
    const { transport, isolation } = this.#server;
    const isResident = isolation === "shared" || transport !== "stdio";
    const { connection, release } = isResident ? this.#residentLease() : this.#spares.borrow();
    try {
      const offer = await readOffer(connection, signal);
      const announces = LIST_KINDS.some((kind) => objectOf(offer.capabilities[kind]).listChanged);
      if (isResident && isolation !== "shared" && offer.era === "legacy" && !announces)
        void connection.close();
      return offer;
    } catch (error) {
      // A resident process may be carrying calls, and is not ended for one bad list.
      if (!isResident || !connection.greeting) void connection.close();
      else if (error instanceof SessionExpired) connection.peer.expire();
      const stderr = signal.aborted && connection.peer.stderr;
      throw stderr ? new Failure("unavailable", `${messageOf(error)} It printed:\n${stderr}`) : error;
    } finally {
      release();
    }
  }

  /** Work that was turned away for a forgotten session has not run, so it alone is safe to send again. */
  #onceMoreIfExpired<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error) => {
      if (!(error instanceof SessionExpired)) throw error;
      // A server that forgot one session has most likely restarted, and forgotten theirs too.
      this.#spares.clear();
      return work();
    });
  }

  /** Our own messages can quote a server, as when it refuses the handshake and names the key. */
  #masked(error: unknown): unknown {
    if (!(error instanceof Failure)) return error;
    const Kind = error instanceof Refused ? Refused : Failure;
    return new Kind(error.kind, maskSecrets(error.message, this.#connector.secrets));
  }

  #announceChange(): void {
    const { name, credentials } = this.#server;
    this.#options.onEvent({ type: "lists_changed", server: name, holder: credentials?.holder });
  }
}
