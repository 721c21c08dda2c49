import { type JsonObject, unlessAborted } from "@toolyard/base";
import { type ServerConfig, usesUserDir } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import { type Call, conversationOf, type Subscription, type Usage } from "../call.ts";
import type { Connection } from "../connection.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { ServerManifest } from "../discovery.ts";
import type { MeterQueue } from "../meters.ts";
import { userDirOf } from "../processes/user-dir.ts";
import { relayToLegacy } from "../relay/to-legacy.ts";
import { relayToModern } from "../relay/to-modern.ts";
import { followResource, type Subscriber } from "../subscriptions.ts";
import { ConnectionSource, leaseOf, type SourceOptions } from "./connection-source.ts";
import type { Lease } from "./lease.ts";
import { SessionConnections } from "./session-connections.ts";
import { Slots } from "./slots.ts";

export interface PoolOptions extends SourceOptions {
  /** Whether other processes serve the same callers, so that a caller's next request may go elsewhere. */
  isOneOfMany?: boolean;
  conversations: Conversations;
  meterQueue: MeterQueue;
}

/** One server's connections, handed out as its `isolation` says. */
export class Pool {
  readonly #server: ServerConfig;
  readonly #options: PoolOptions;
  readonly #isPersonal: boolean;
  /** One for each person if the server names a folder of theirs, and one for nobody in particular. */
  readonly #sources = new Map<string | undefined, ConnectionSource>();
  readonly #slots: Slots;
  readonly #conversationSlots: Slots;
  readonly #kept: SessionConnections;
  #calls = 0;
  #onIdle: (() => void) | undefined;

  constructor(server: ServerConfig, options: PoolOptions) {
    const { maxConcurrency, maxConversationCalls } = server;
    this.#server = server;
    this.#options = options;
    this.#isPersonal = usesUserDir(server);
    this.#slots = new Slots(server, maxConcurrency);
    this.#conversationSlots = maxConversationCalls ? new Slots(server, maxConversationCalls) : this.#slots;
    this.#kept = new SessionConnections(server);
  }

  get hasConversations(): boolean {
    return [...this.#sources.values()].some((source) => this.#options.conversations.uses(source));
  }

  async call(call: Call, line: CallerChannel, onStart?: () => Promise<void>): Promise<JsonObject> {
    const source = this.#sourceFor(call.person);
    const mask = call.masksCredentials ? source.connector.mask : undefined;
    const slots = call.conversation ? this.#conversationSlots : this.#slots;
    const queued = slots.take(line.signal);
    this.#calls++;
    try {
      if (queued) await this.#options.meterQueue(this.#server, queued);
      try {
        if (onStart) await onStart();
        const result = await source.onceMoreIfExpired(() =>
          this.#relay(source, call, mask?.line(line) ?? line),
        );
        source.connector.restarts.worked();
        return mask?.result(result) ?? result;
      } catch (error) {
        throw source.masked(mask?.error(error) ?? error);
      } finally {
        slots.free();
      }
    } finally {
      if (--this.#calls === 0) this.#onIdle?.();
    }
  }

  subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    const source = this.#sourceFor(subscription.person);
    const mask = subscription.masksCredentials ? source.connector.mask : undefined;
    return source
      .onceMoreIfExpired(() => this.#follow(source, subscription, mask?.subscriber(subscriber) ?? subscriber))
      .catch((error) => {
        throw source.masked(mask?.error(error) ?? error);
      });
  }

  discover(signal: AbortSignal): Promise<ServerManifest> {
    return this.#sourceFor(undefined).discover(signal);
  }

  release(affinity: string): void {
    this.#kept.release(affinity);
  }

  /** Resolves when no call is running or queued. */
  async idle(): Promise<void> {
    for (const { spares } of this.#sources.values()) spares.clear();
    if (this.#calls === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sources.values()].map((source) => source.close()));
  }

  async #relay(source: ConnectionSource, call: Call, line: CallerChannel): Promise<JsonObject> {
    const { signal } = line;
    const shared = await source.sharedConnection(call.era, signal);
    if (!shared && this.#wouldOpenForList(call)) return {};
    const lease = shared ? leaseOf(shared) : await this.#ownLease(source, call, signal);
    const { connection, exclusive } = lease;
    try {
      if (!connection.greeting) await unlessAborted(connection.ready, signal);
      connection.use = "calls";
      connection.peer.noteCaller(call.person);
      // A process may keep what it asked in memory, so it must still be there when the answer comes.
      const isFoundAgain =
        !this.#options.isOneOfMany || !(shared || call.pinned) || this.#server.isolation === "session";
      const send = (): Promise<JsonObject> =>
        connection.era === "legacy"
          ? relayToLegacy(connection, call, line)
          : relayToModern(connection, call, line, call.retries && !exclusive && isFoundAgain);
      return await (lease.around?.(call, signal, send) ?? send());
    } finally {
      lease.release();
    }
  }

  async #follow(
    source: ConnectionSource,
    subscription: Subscription,
    subscriber: Subscriber,
  ): Promise<never> {
    const { signal } = subscriber;
    const shared = await source.sharedConnection(subscription.era, signal);
    const { connection, release } = shared
      ? leaseOf(shared)
      : await this.#ownLease(source, subscription, signal);
    try {
      await unlessAborted(connection.ready, signal);
      connection.use = "calls";
      return await followResource(connection, subscription.uri, subscriber);
    } finally {
      release();
    }
  }

  /** Under `auto` a list opens no connection. Its empty result says that the catalog must answer. */
  #wouldOpenForList(call: Call): boolean {
    if (this.#server.isolation !== "auto" || call.method !== "resources/list") return false;
    return !this.#options.conversations.has(call);
  }

  /** A connection that is this caller's alone. It may still be starting. */
  #ownLease(
    source: ConnectionSource,
    work: Call | Subscription,
    signal: AbortSignal,
  ): Lease | Promise<Lease> {
    signal.throwIfAborted();
    const era = source.connector.eraFor(work.era);
    const conversation = conversationOf(work);
    if (conversation) {
      // One person seldom starts another conversation at once, and a spare for each person would be many.
      const open = (): Connection => source.spares.take(era, !this.#isPersonal);
      return this.#options.conversations.lease({ work, conversation, source, open }, signal);
    }
    const open = (): Connection => source.spares.take(era);
    const isCall = "method" in work;
    if (this.#server.isolation === "session" || (isCall && work.pinned))
      return this.#sessionLease(source, work, open);
    if (!isCall) return this.#kept.lease(`subscriptions ${work.affinity}`, 0, open);
    const fresh = open();
    return { connection: fresh, exclusive: true, release: () => void fresh.close() };
  }

  #sessionLease(source: ConnectionSource, work: Usage, open: () => Connection): Lease {
    const { affinity, masksCredentials } = work;
    return this.#kept.lease(affinity, this.#server.idleTimeoutSeconds * 1000, () => {
      const connection = open();
      connection.observers.add((heard) => {
        if (heard.method !== "notifications/message") return;
        const notification = masksCredentials ? source.connector.mask.apply(heard) : heard;
        void this.#options.onEvent({ type: "log", affinity, notification });
      });
      return connection;
    });
  }

  #sourceFor(caller: string | undefined): ConnectionSource {
    const person = this.#isPersonal ? caller : undefined;
    let source = this.#sources.get(person);
    if (!source) {
      const { variables, dataDir } = this.#options;
      const userDir = this.#isPersonal ? userDirOf(dataDir, person, this.#server.name) : undefined;
      source = new ConnectionSource(this.#server, { ...this.#options, variables: { ...variables, userDir } });
      this.#sources.set(person, source);
    }
    return source;
  }
}
