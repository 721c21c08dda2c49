import { Failure, isFailure, messageOf, objectOf, unlessAborted } from "@toolyard/base";
import { maskSecrets, type ServerConfig } from "@toolyard/config";
import { type Era, LIST_KINDS } from "@toolyard/mcp";
import type { Connection } from "../connection.ts";
import { joinEras, readManifest, type ServerManifest } from "../discovery.ts";
import type { OnEvent } from "../events.ts";
import { otherEra } from "../handshake.ts";
import type { MeterSpare } from "../meters.ts";
import { followLists } from "../subscriptions.ts";
import { SessionExpired } from "../transports/transport.ts";
import { Connector, type ConnectorOptions } from "./connector.ts";
import type { Lease } from "./lease.ts";
import { Spares } from "./spares.ts";

/** The second era gets this much longer than twice what the first took, since its handshake may go unanswered. */
const SECOND_ERA_MS = 3000;

export interface SourceOptions extends ConnectorOptions {
  /** Off for a command that makes its calls and exits: it wants no spares and no watching. */
  longLived: boolean;
  onEvent: OnEvent;
  meterSpare: MeterSpare;
}

/** The connections to one server that belong to no caller: its spares, and the resident ones that all share. */
export class ConnectionSource {
  readonly connector: Connector;
  readonly spares: Spares;
  readonly #server: ServerConfig;
  readonly #options: SourceOptions;
  /** At most one for each era. They carry a `shared` or stateless server's calls, and watch an HTTP server. */
  #residents: Connection[] = [];

  constructor(server: ServerConfig, options: SourceOptions) {
    this.#server = server;
    this.#options = options;
    this.connector = new Connector(server, options, () => this.announceChange());
    this.spares = new Spares(
      (era) => this.connector.connect(era, false),
      options.longLived ? server.spares : 0,
      server.idleTimeoutSeconds * 1000,
      (isHit) => options.meterSpare(server, isHit),
    );
  }

  /** The ready connection that serves everyone in this era, if that is how the server is used. */
  async sharedConnection(wanted: Era | undefined, signal: AbortSignal): Promise<Connection | undefined> {
    for (;;) {
      if (!this.#isShared(this.connector.eraFor(wanted))) return undefined;
      // One that is starting may turn out to be of the era that is wanted.
      const connection =
        this.#residents.find(({ isOpen, greeting }) => isOpen && !greeting) ??
        this.#resident(this.connector.eraFor(wanted));
      if (connection.greeting) return connection;
      await unlessAborted(connection.ready, signal);
      if (!connection.isOpen) return connection;
    }
  }

  async discover(signal: AbortSignal): Promise<ServerManifest> {
    const mask = (text: string): string => maskSecrets(text, this.connector.secrets);
    const shown = (offer: ServerManifest): ServerManifest =>
      this.connector.mask.apply({ ...offer, warnings: offer.warnings.map(mask) });
    try {
      const started = Date.now();
      const first = shown(await this.onceMoreIfExpired(() => this.#readFirstEra(signal)));
      const second = await this.#readOtherEra(first, 2 * (Date.now() - started) + SECOND_ERA_MS, signal);
      if (!second) return first;
      return first.era === "modern" ? joinEras(first, shown(second)) : joinEras(shown(second), first);
    } catch (error) {
      if (isFailure(error, "sign_in_needed")) throw this.masked(error);
      throw new Failure("unavailable", mask(messageOf(error)));
    }
  }

  /** Work that was turned away for a forgotten session has not run, so it alone is safe to send again. */
  onceMoreIfExpired<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error) => {
      if (!(error instanceof SessionExpired)) throw error;
      // A server that forgot one session has most likely restarted, and forgotten theirs too.
      this.spares.clear();
      return work();
    });
  }

  /** Our own messages can quote a server, as when it refuses the handshake and names the key. */
  masked(error: unknown): unknown {
    if (!(error instanceof Failure)) return error;
    // The error is changed in place, because its class says whether the call ran.
    error.message = maskSecrets(error.message, this.connector.secrets);
    error.stack = maskSecrets(error.stack ?? "", this.connector.secrets);
    return error;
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
    const { transport, isolation } = this.#server;
    if (isolation === "shared") return true;
    if (transport !== "http") return false;
    // With no session each call is a request of its own, so there is nothing to isolate.
    return era === "modern" || (isolation === "auto" && this.connector.hasSessions === false);
  }

  #openResident(era: Era): Connection | undefined {
    return this.#residents.find((connection) => connection.isOpen && connection.era === era);
  }

  #resident(era: Era): Connection {
    const open = this.#openResident(era);
    if (open) return open;
    const connection = this.connector.connect(era, true);
    this.#residents = [...this.#residents.filter(({ isOpen }) => isOpen), connection];
    if (!this.#options.longLived) return connection;
    // A failed start is reported to whoever asked for the connection.
    followLists(connection, () => this.announceChange()).catch(() => {});
    void connection.ended.then((reason) => {
      if (!connection.wasLost || !connection.greeting) return;
      this.connector.restarts.failed(`Server "${this.#server.name}" ${reason}.`);
      this.announceChange();
    });
    return connection;
  }

  async #readFirstEra(signal: AbortSignal): Promise<ServerManifest> {
    const { transport, isolation } = this.#server;
    const era = this.connector.eraFor("modern");
    if (isolation !== "shared" && transport === "stdio") return read(this.spares.borrow(era), signal);
    const connection =
      this.#residents.find(({ isOpen, greeting }) => isOpen && !greeting) ?? this.#resident(era);
    const offer = await read(leaseOf(connection), signal);
    const announces = LIST_KINDS.some((kind) => objectOf(offer.capabilities[kind]).listChanged);
    if (!this.#isShared(offer.era) && !announces) void connection.close();
    return offer;
  }

  /** Resolves with nothing unless the server speaks the other era too. */
  async #readOtherEra(
    first: ServerManifest,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<ServerManifest | undefined> {
    const { transport, node } = this.#server;
    const era = otherEra(first.era);
    const { eras } = this.connector;
    const isWorthTrying = eras[era] ?? era === "legacy";
    // A remote server can gain an era at any time, and asking costs one request.
    const isAskedAgain = era === "legacy" && transport === "http";
    // Another Toolyard is told whom a call is for in headers, which only the modern era carries.
    if (node || first.isToolyard || !(isWorthTrying || isAskedAgain)) return undefined;
    const resident = this.#openResident(era);
    try {
      const lease = resident ? leaseOf(resident) : this.spares.borrow(era);
      const offer = await read(lease, AbortSignal.any([signal, AbortSignal.timeout(patienceMs)]));
      return offer.era === era ? offer : undefined;
    } catch {
      // The first era's lists are good, and every client can be served from those.
      return undefined;
    }
  }
}

export function leaseOf(connection: Connection): Lease {
  return { connection, exclusive: false, release: () => {} };
}

async function read({ connection, release }: Lease, signal: AbortSignal): Promise<ServerManifest> {
  try {
    return await readManifest(connection, signal);
  } catch (error) {
    // A resident process may be carrying calls, and is not ended for one bad list.
    if (!connection.isShared || !connection.greeting) void connection.close();
    else if (error instanceof SessionExpired) connection.peer.expire();
    const stderr = signal.aborted && connection.peer.stderr;
    throw stderr ? new Failure("unavailable", `${messageOf(error)} It printed:\n${stderr}`) : error;
  } finally {
    release();
  }
}
