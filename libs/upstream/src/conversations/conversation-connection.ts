import { isFailure, type JsonObject, settlesWithin, unlessAborted } from "@toolyard/base";
import type { Call, Conversation, Subscription } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { ServerManifest } from "../client/manifest.ts";
import { followLists } from "../client/subscriptions.ts";
import type { ConnectionSource, LogRecipient } from "../connections/connection-source.ts";
import type { Lease } from "../connections/lease.ts";
import { SessionExpired } from "../transport/transport.ts";
import { ListWatcher } from "./list-watcher.ts";
import type { LostStateGuard } from "./lost-state-guard.ts";

/** How long a server gets to answer a ping, after a call has timed out and after one was cancelled. */
const PING_MS = 3000;
const PING_AFTER_CANCEL_MS = 60_000;

export interface ConnectionRequest {
  work: Call | Subscription;
  conversation: Conversation;
  source: ConnectionSource;
  open(): Connection;
}

/** The connection that one conversation has to one server. */
export class ConversationConnection {
  readonly connection: Connection;
  readonly source: ConnectionSource;
  readonly conversation: Conversation;
  readonly person: string;
  readonly placementId: string | undefined;
  usedAt = Date.now();
  /** Set after a call has timed out, until it is known whether the server still answers. */
  ping: Promise<void> | undefined;
  readonly #guard: LostStateGuard;
  readonly #lists: ListWatcher;
  /** The latest caller, who gets the log messages that arrive between calls. */
  #logRecipient: LogRecipient;
  #calls = 0;
  #subscriptions = 0;
  #isReleased = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({ work, conversation, source, open }: ConnectionRequest, guard: LostStateGuard) {
    this.connection = open();
    this.source = source;
    this.person = work.person;
    this.placementId = work.placementId;
    this.conversation = conversation;
    this.#guard = guard;
    this.#logRecipient = { affinity: work.affinity, masksCredentials: work.masksCredentials };
    this.#lists = new ListWatcher(this.connection, (manifest) => this.#publish(manifest));
    this.connection.observers.add((notification) => source.forwardLog(notification, this.#logRecipient));
    // A modern server's changes bypass the observers.
    void followLists(this.connection, () => {
      this.#lists.markStale();
      source.announceChange();
    });
    void this.connection.ended.then(() => clearTimeout(this.#idleTimer));
  }

  get isIdle(): boolean {
    return this.#calls === 0;
  }

  get mayHoldState(): boolean {
    return this.#guard.mayHoldState;
  }

  /** Whether the connection can be closed without the caller noticing. */
  get isDisposable(): boolean {
    return !this.mayHoldState && this.#subscriptions === 0;
  }

  get memoryBytes(): number {
    return this.connection.peer.transport.memoryBytes ?? 0;
  }

  lease(work: Call | Subscription): Lease {
    const isCall = "method" in work;
    const count = (change: number): void => {
      if (isCall) this.#calls += change;
      else this.#subscriptions += change;
      this.usedAt = Date.now();
    };
    count(1);
    this.#logRecipient = { affinity: work.affinity, masksCredentials: work.masksCredentials };
    return {
      connection: this.connection,
      around: (call, signal, send) => this.#run(call, signal, send),
      release: () => {
        count(-1);
        this.#closeIfDone();
      },
    };
  }

  /** Closes the connection as soon as its calls have ended. */
  release(): void {
    this.#isReleased = true;
    this.#closeIfDone();
  }

  async #run(call: Call, signal: AbortSignal, send: () => Promise<JsonObject>): Promise<JsonObject> {
    const hadNoState = !this.mayHoldState;
    const admitting = this.#guard.admit(call);
    if (admitting) await unlessAborted(admitting, signal);
    try {
      const result = await send();
      const refreshing = this.#lists.waitUntilCurrent();
      if (refreshing) await refreshing;
      return result;
    } catch (error) {
      if (error instanceof SessionExpired && hadNoState && this.mayHoldState) await this.#guard.clearRecord();
      if (signal.aborted) this.#checkAlive(isFailure(signal.reason, "timeout"));
      throw error;
    }
  }

  /** Closes a process that is stuck in an aborted call, since it would block every later call. */
  #checkAlive(hasTimedOut: boolean): void {
    const { connection } = this;
    if (!connection.kind.startsProcess || this.ping) return;
    const timeoutMs = hasTimedOut
      ? PING_MS
      : Math.max(PING_AFTER_CANCEL_MS, (connection.server.timeoutSeconds ?? 0) * 1000);
    // The modern era has no ping. Any answer will do, an error too.
    const method = connection.era === "modern" ? "server/discover" : "ping";
    const ping = settlesWithin(connection.request(method, {}, {}), timeoutMs).then((isAnswered) => {
      if (hasTimedOut) this.ping = undefined;
      // After a cancellation, the server may be busy with a later call, which has its own deadline.
      if (!isAnswered && (hasTimedOut || this.isIdle))
        void connection.close("stopped answering, and was ended");
    });
    if (hasTimedOut) this.ping = ping;
  }

  async #publish(manifest: ServerManifest): Promise<void> {
    if (this.#isReleased) return;
    const { affinity } = this.#logRecipient;
    const differs = await this.source.reportLists(manifest, affinity, this.conversation.id);
    // Lists that differ from other callers' count as state, even if a read-only tool changed them.
    if (differs && !this.mayHoldState && !this.#isReleased) await this.#guard.record();
  }

  #closeIfDone(): void {
    if (this.#calls > 0) return;
    if (this.#isReleased || (!this.connection.serverInfo && this.#subscriptions === 0)) {
      void this.connection.close();
    } else if (this.#subscriptions === 0) {
      const { timeoutMs } = this.conversation;
      const statelessMs = Math.min(timeoutMs, this.connection.server.idleTimeoutSeconds * 1000);
      const remainingMs = this.usedAt + (this.mayHoldState ? timeoutMs : statelessMs) - Date.now();
      if (remainingMs <= 0) void this.connection.close();
      // The timer is not set again for each call. When it fires, it looks at the last use.
      else
        this.#idleTimer ??= setTimeout(() => {
          this.#idleTimer = undefined;
          this.#closeIfDone();
        }, remainingMs).unref();
    }
  }
}
