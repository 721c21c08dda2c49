import { Failure, isFailure, messageOf, objectOf, retryAfterOf, unlessAborted } from "@toolyard/base";
import { maskSecrets, type ServerConfig } from "@toolyard/config";
import { type Era, LIST_KINDS, type Notification } from "@toolyard/mcp";
import type { CallContext } from "../calls/call.ts";
import { fingerprint } from "../calls/fingerprint.ts";
import type { Connection } from "../client/connection.ts";
import { type ReadOptions, readManifest } from "../client/discovery.ts";
import { otherEra } from "../client/handshake.ts";
import { joinEras, type ServerManifest } from "../client/manifest.ts";
import { followLists } from "../client/subscriptions.ts";
import { SessionExpired } from "../transport/transport.ts";
import { Connector, type ConnectorOptions } from "./connector.ts";
import type { UpstreamEventHandler } from "./events.ts";
import type { Lease } from "./lease.ts";
import type { SpareMeter } from "./metrics.ts";
import { SpareConnections } from "./spare-connections.ts";

/** The second era's handshake may go unanswered, so it gets twice the time that the first took, plus this. */
const SECOND_ERA_MS = 3000;

export type LogRecipient = Pick<CallContext, "affinity" | "masksCredentials">;

export interface ConnectionSourceOptions extends ConnectorOptions {
  /** False for a command that makes its calls and exits, which needs no spares and no list changes. */
  longLived: boolean;
  onEvent: UpstreamEventHandler;
  spareMeter: SpareMeter;
}

/** The connections to one server that belong to no single caller: its spares and its shared connections. */
export class ConnectionSource {
  readonly connector: Connector;
  readonly spares: SpareConnections;
  readonly #server: ServerConfig;
  readonly #options: ConnectionSourceOptions;
  /** At most one for each era. They carry a `shared` or stateless server's calls, and receive list changes. */
  #shared: Connection[] = [];

  constructor(server: ServerConfig, options: ConnectionSourceOptions) {
    this.#server = server;
    this.#options = options;
    this.connector = new Connector(server, options, () => this.announceChange());
    this.spares = new SpareConnections({
      open: (era) => this.connector.connect(era, false),
      count: options.longLived ? server.spares : 0,
      idleMs: server.idleTimeoutSeconds * 1000,
      onTake: (isHit) => options.spareMeter(server, isHit),
    });
  }

  /** The ready connection that all callers share in this era, or nothing if the server's calls are isolated. */
  async leaseShared(wanted: Era | undefined, signal: AbortSignal): Promise<Lease | undefined> {
    for (;;) {
      const era = this.connector.eraFor(wanted);
      if (!this.#isShared(era)) return undefined;
      const connection = this.#findOrOpenShared(era);
      if (connection.serverInfo) return sharedLease(connection);
      await unlessAborted(connection.ready, signal);
      if (!connection.isOpen) return sharedLease(connection);
    }
  }

  async discover(options: ReadOptions): Promise<ServerManifest> {
    const mask = (text: string): string => maskSecrets(text, this.connector.secrets);
    const maskManifest = (manifest: ServerManifest): ServerManifest =>
      this.connector.mask.apply({ ...manifest, warnings: manifest.warnings.map(mask) });
    try {
      const started = Date.now();
      const first = maskManifest(await this.retryIfSessionExpired(() => this.#readFirstEra(options)));
      const second = await this.#readOtherEra(first, 2 * (Date.now() - started) + SECOND_ERA_MS, options);
      return second ? joinEras(first, maskManifest(second)) : first;
    } catch (error) {
      if (isFailure(error, "sign_in_needed")) throw this.maskError(error);
      throw new Failure("unavailable", mask(messageOf(error)), retryAfterOf(error));
    }
  }

  /** A request that was refused for an expired session has not run, so it alone is safe to send again. */
  retryIfSessionExpired<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error) => {
      if (!(error instanceof SessionExpired)) throw error;
      // A server that lost one session has most likely restarted, and lost the spares' sessions too.
      this.spares.clear();
      return work();
    });
  }

  /** Masks secrets in Toolyard's own errors, which can quote a server that names the key it refused. */
  maskError(error: unknown): unknown {
    if (!(error instanceof Failure)) return error;
    // The error is changed in place, because its class says whether the call ran.
    error.message = maskSecrets(error.message, this.connector.secrets);
    error.stack = maskSecrets(error.stack ?? "", this.connector.secrets);
    return error;
  }

  /** Reports a log message that a caller's own connection received outside any call. */
  forwardLog(notification: Notification, { affinity, masksCredentials }: LogRecipient): void {
    if (notification.method !== "notifications/message") return;
    const safe = masksCredentials ? this.connector.mask.apply(notification) : notification;
    void this.#options.onEvent({ type: "log", affinity, notification: safe });
  }

  /** Reports a conversation's own lists, and resolves with whether they differ from other callers'. */
  async reportLists(manifest: ServerManifest, affinity: string, conversation: string): Promise<unknown> {
    return this.#options.onEvent({
      type: "conversation_offer",
      affinity,
      conversation,
      fingerprint: fingerprint(this.#server),
      offer: this.connector.mask.apply({ ...manifest, warnings: [] }),
    });
  }

  announceChange(): void {
    const { name, credentials } = this.#server;
    void this.#options.onEvent({ type: "lists_changed", server: name, holder: credentials?.holder });
  }

  close(): Promise<void> {
    this.spares.clear();
    return this.connector.close();
  }

  #isShared(era: Era): boolean {
    const { isolation } = this.#server;
    if (isolation === "shared") return true;
    if (!this.connector.kind.hasRequestStreams) return false;
    // With no session each call is a request of its own, so there is nothing to isolate.
    return era === "modern" || (isolation === "auto" && this.connector.hasSessions === false);
  }

  #findShared(era: Era): Connection | undefined {
    return this.#shared.find((connection) => connection.isOpen && connection.era === era);
  }

  #findOrOpenShared(era: Era): Connection {
    // A connection that is still starting may turn out to be of the wanted era.
    const open =
      this.#shared.find(({ isOpen, serverInfo }) => isOpen && !serverInfo) ?? this.#findShared(era);
    if (open) return open;
    const connection = this.connector.connect(era, true);
    this.#shared = [...this.#shared.filter(({ isOpen }) => isOpen), connection];
    if (!this.#options.longLived) return connection;
    void followLists(connection, () => this.announceChange());
    void connection.ended.then((reason) => {
      if (!connection.wasLost || !connection.serverInfo) return;
      this.connector.backoff.recordFailure(`Server "${this.#server.name}" ${reason}.`);
      this.announceChange();
    });
    return connection;
  }

  async #readFirstEra(options: ReadOptions): Promise<ServerManifest> {
    const era = this.connector.eraFor("modern");
    if (this.#server.isolation !== "shared" && this.connector.kind.startsProcess)
      return readAndRelease(this.spares.borrow(era), options);
    const connection = this.#findOrOpenShared(era);
    const manifest = await readAndRelease(sharedLease(connection), options);
    const announces = LIST_KINDS.some((kind) => objectOf(manifest.capabilities[kind]).listChanged);
    if (!this.#isShared(manifest.era) && !announces) void connection.close();
    return manifest;
  }

  /** Resolves with nothing unless the server speaks the other era too. */
  async #readOtherEra(
    first: ServerManifest,
    timeoutMs: number,
    options: ReadOptions,
  ): Promise<ServerManifest | undefined> {
    const era = otherEra(first.era);
    const { eras, kind } = this.connector;
    const isWorthTrying =
      era === "legacy" ? kind.probesOtherEra === "always" || eras.legacy !== false : eras.modern;
    // Another Toolyard is told whom a call is for in headers, which only the modern era carries.
    if (kind.probesOtherEra === "never" || first.isToolyard || !isWorthTrying) return undefined;
    if (first.retryAfter !== undefined) return undefined;
    const shared = this.#findShared(era);
    try {
      const lease = shared ? sharedLease(shared) : this.spares.borrow(era);
      const signal = AbortSignal.any([options.signal, AbortSignal.timeout(timeoutMs)]);
      const manifest = await readAndRelease(lease, { ...options, signal });
      return manifest.era === era ? manifest : undefined;
    } catch {
      // The first era's lists are good, and every client can be served from those.
      return undefined;
    }
  }
}

function sharedLease(connection: Connection): Lease {
  return { connection, release: () => {} };
}

async function readAndRelease({ connection, release }: Lease, options: ReadOptions): Promise<ServerManifest> {
  try {
    return await readManifest(connection, options);
  } catch (error) {
    // A shared connection may be carrying calls, so it is not closed for one bad list.
    if (!connection.isShared || !connection.serverInfo) void connection.close();
    else if (error instanceof SessionExpired) connection.peer.expire();
    const stderr = options.signal.aborted && connection.peer.stderr;
    throw stderr ? new Failure("unavailable", `${messageOf(error)} It printed:\n${stderr}`) : error;
  } finally {
    release();
  }
}
