import { type JsonObject, unlessAborted } from "@toolyard/base";
import { type ServerConfig, usesUserDir } from "@toolyard/config";
import { type CallerChannel, resultWithoutUnset } from "@toolyard/mcp";
import type { Tracer } from "@toolyard/telemetry";
import {
  type Call,
  type CallContext,
  conversationOf,
  type Subscriber,
  type Subscription,
} from "./calls/call.ts";
import { asUnsent } from "./calls/call-timeout.ts";
import { ConcurrencyLimit } from "./calls/concurrency-limit.ts";
import { sendInSpan, traceWait } from "./calls/spans.ts";
import type { Connection } from "./client/connection.ts";
import type { ReadOptions } from "./client/discovery.ts";
import { hasViews, joinAudiences, type ServerManifest } from "./client/manifest.ts";
import { followResource } from "./client/subscriptions.ts";
import { ConnectionSource, type ConnectionSourceOptions } from "./connections/connection-source.ts";
import type { Lease } from "./connections/lease.ts";
import type { QueueMeter } from "./connections/metrics.ts";
import { SessionConnections } from "./connections/session-connections.ts";
import type { Conversations } from "./conversations/conversations.ts";
import { userDirOf } from "./processes/user-dir.ts";
import { relayToLegacy } from "./relay/to-legacy.ts";
import { relayToModern } from "./relay/to-modern.ts";

export interface UpstreamContext extends Omit<ConnectionSourceOptions, "declaresUi"> {
  /** Whether other processes serve the same callers, so that a caller's next request may go elsewhere. */
  hasReplicas?: boolean;
  /** A worker's calls have already taken their turns at a gateway. */
  isWorker?: boolean;
  conversations: Conversations;
  queueMeter: QueueMeter;
  tracer?: Tracer;
}

/** One server. It limits the server's calls, and gives each a connection as the server's `isolation` says. */
export class Upstream {
  readonly #server: ServerConfig;
  readonly #options: UpstreamContext;
  readonly #usesUserDir: boolean;
  /** One for each person if the server uses `${TOOLYARD_USER_DIR}`, and twice as many if it is an MCP App. */
  readonly #sources = new Map<string, ConnectionSource>();
  readonly #limit: ConcurrencyLimit;
  readonly #conversationLimit: ConcurrencyLimit | undefined;
  readonly #sessions: SessionConnections;
  #openCalls = 0;
  #onIdle: (() => void) | undefined;

  constructor(server: ServerConfig, options: UpstreamContext) {
    this.#server = server;
    this.#options = options;
    this.#usesUserDir = usesUserDir(server);
    const limitOf = (running: number): ConcurrencyLimit => {
      const slots = { running, waiting: server.maxQueue };
      return new ConcurrencyLimit(server.name, () => slots, !options.isWorker);
    };
    this.#limit = limitOf(server.maxConcurrency);
    if (server.maxConversationCalls) this.#conversationLimit = limitOf(server.maxConversationCalls);
    this.#sessions = new SessionConnections(server);
  }

  get hasConversations(): boolean {
    return [...this.#sources.values()].some((source) => this.#options.conversations.uses(source));
  }

  async call(call: Call, caller: CallerChannel, onStart?: () => Promise<void>): Promise<JsonObject> {
    const source = this.#sourceFor(call);
    const mask = call.masksCredentials ? source.connector.mask : undefined;
    const limit = (call.conversation && this.#conversationLimit) ?? this.#limit;
    const { tracer, queueMeter } = this.#options;
    const { parentSpan } = call;
    const queued = limit.acquire(call, caller.signal);
    this.#openCalls++;
    try {
      if (queued) await queueMeter(this.#server, traceWait(tracer, call, "slot", queued));
      try {
        if (onStart) await onStart();
        const channel = mask?.channel(caller) ?? caller;
        const send = (sent: Call): Promise<JsonObject> =>
          source.retryIfSessionExpired(() => this.#relay(source, sent, channel));
        const result = await (parentSpan ? sendInSpan(tracer, parentSpan, call, send) : send(call));
        source.connector.backoff.recordSuccess();
        return mask ? await mask.result(result) : result;
      } catch (error) {
        throw source.maskError(mask?.error(error) ?? error);
      } finally {
        limit.release(call);
      }
    } finally {
      if (--this.#openCalls === 0) this.#onIdle?.();
    }
  }

  subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    const source = this.#sourceFor(subscription);
    const mask = subscription.masksCredentials ? source.connector.mask : undefined;
    const { signal } = subscriber;
    const follow = async (): Promise<never> => {
      const shared = await source.leaseShared(subscription.era, signal);
      const { connection, release } = shared ?? (await this.#isolatedLease(source, subscription, signal));
      try {
        await unlessAborted(connection.ready, signal);
        connection.use = "calls";
        return await followResource(connection, subscription.uri, mask?.subscriber(subscriber) ?? subscriber);
      } finally {
        release();
      }
    };
    return source.retryIfSessionExpired(follow).catch((error) => {
      throw source.maskError(mask?.error(error) ?? error);
    });
  }

  /** An app may list other tools for a client that has no UI, so only an app is asked a second time. */
  async discover(options: ReadOptions): Promise<ServerManifest> {
    const source = this.#sourceFor({});
    const first = await source.discover(options);
    if (!hasViews(first)) return { ...first, isApp: false };
    const plain = this.#sourceFor({ withoutUi: true });
    return joinAudiences(plain === source ? first : await plain.discover(options), first);
  }

  release(affinity: string): void {
    this.#sessions.release(affinity);
  }

  releasePerson(person: string): void {
    this.#sessions.releasePerson(person);
    for (const key of [sourceKey(person, true), sourceKey(person, false)]) {
      void this.#sources.get(key)?.close();
      this.#sources.delete(key);
    }
  }

  /** Resolves when no call is running or queued. */
  async idle(): Promise<void> {
    for (const { spares } of this.#sources.values()) spares.clear();
    if (this.#openCalls === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sources.values()].map((source) => source.close()));
  }

  async #relay(source: ConnectionSource, call: Call, caller: CallerChannel): Promise<JsonObject> {
    const { signal } = caller;
    let lease: Lease | undefined;
    let isSent = false;
    try {
      const shared = await source.leaseShared(call.era, signal);
      if (!shared && this.#wouldOpenForList(call)) return {};
      lease = shared ?? (await this.#isolatedLease(source, call, signal));
      const { connection, exclusive } = lease;
      if (!connection.serverInfo) await unlessAborted(connection.ready, signal);
      connection.use = "calls";
      connection.peer.recordCaller(call.person);
      // A server may keep its questions in memory, so the caller's retry must reach the same connection.
      const retryReachesConnection =
        !this.#options.hasReplicas || !(shared || call.pinned) || this.#server.isolation === "session";
      const send = (): Promise<JsonObject> => {
        isSent = true;
        return connection.era === "legacy"
          ? relayToLegacy(connection, call, caller)
          : relayToModern(connection, call, caller, call.retries && !exclusive && retryReachesConnection);
      };
      const result = await (lease.around?.(call, signal, send) ?? send());
      return resultWithoutUnset(result, connection.era === "modern");
    } catch (error) {
      throw isSent ? error : asUnsent(error);
    } finally {
      lease?.release();
    }
  }

  /** Under `auto`, a list request opens no connection. An empty result tells the gateway to use its catalog. */
  #wouldOpenForList(call: Call): boolean {
    if (this.#server.isolation !== "auto" || call.method !== "resources/list") return false;
    return !this.#options.conversations.has(call);
  }

  /** A connection that only this caller uses. It may still be starting. */
  #isolatedLease(
    source: ConnectionSource,
    work: Call | Subscription,
    signal: AbortSignal,
  ): Lease | Promise<Lease> {
    signal.throwIfAborted();
    const era = source.connector.eraFor(work.era);
    const conversation = conversationOf(work);
    if (conversation) {
      // A personal spare is not replaced, since one person seldom starts two conversations at once.
      const open = (): Connection => source.spares.take(era, !this.#usesUserDir);
      return this.#options.conversations.lease({ work, conversation, source, open }, signal);
    }
    const open = (): Connection => source.spares.take(era);
    const isCall = "method" in work;
    if (this.#server.isolation === "session" || (isCall && work.pinned)) {
      const { affinity, masksCredentials } = work;
      return this.#sessions.lease(affinity, work.person, this.#server.idleTimeoutSeconds * 1000, () => {
        const connection = open();
        connection.observers.add((message) => source.forwardLog(message, { affinity, masksCredentials }));
        return connection;
      });
    }
    if (!isCall) return this.#sessions.lease(`subscriptions ${work.affinity}`, work.person, 0, open);
    const fresh = open();
    return { connection: fresh, exclusive: true, release: () => void fresh.close() };
  }

  #sourceFor({ person: caller, withoutUi }: Partial<CallContext>): ConnectionSource {
    const person = this.#usesUserDir ? caller : undefined;
    // A `shared` connection also serves the clients that could not show a view.
    const declaresUi = !withoutUi && this.#server.isolation !== "shared";
    const key = sourceKey(person, declaresUi);
    let source = this.#sources.get(key);
    if (!source) {
      const { variables, dataDir } = this.#options;
      const userDir = this.#usesUserDir ? userDirOf(dataDir, person, this.#server.name) : undefined;
      source = new ConnectionSource(this.#server, {
        ...this.#options,
        declaresUi,
        variables: { ...variables, userDir },
      });
      this.#sources.set(key, source);
    }
    return source;
  }
}

function sourceKey(person: string | undefined, declaresUi: boolean): string {
  return `${declaresUi} ${person ?? ""}`;
}
