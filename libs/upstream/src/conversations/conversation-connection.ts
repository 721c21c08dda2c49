import { isFailure, type JsonObject, settlesWithin, unlessAborted } from "@toolyard/base";
import type { Call, Conversation, Subscription, Usage } from "../call.ts";
import type { Connection } from "../connection.ts";
import type { ServerManifest } from "../discovery.ts";
import type { OnEvent } from "../events.ts";
import { fingerprint } from "../fingerprint.ts";
import type { ConnectionSource } from "../pool/connection-source.ts";
import type { Lease } from "../pool/lease.ts";
import { SessionExpired } from "../transports/transport.ts";
import { ListWatcher } from "./list-watcher.ts";
import type { StateGuard } from "./state-guard.ts";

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
  readonly server: string;
  readonly person: string;
  readonly placementId: string | undefined;
  usedAt = Date.now();
  readonly #guard: StateGuard;
  readonly #lists: ListWatcher;
  readonly #onEvent: OnEvent;
  /** Says where the logs between calls go. */
  #latest: Pick<Usage, "affinity" | "masksCredentials">;
  #calls = 0;
  #subscriptions = 0;
  #isReleased = false;
  #idle: NodeJS.Timeout | undefined;
  #ping: Promise<void> | undefined;

  constructor({ work, conversation, source, open }: ConnectionRequest, guard: StateGuard, onEvent: OnEvent) {
    this.connection = open();
    this.source = source;
    this.server = work.server.name;
    this.person = work.person;
    this.placementId = work.placementId;
    this.conversation = conversation;
    this.#guard = guard;
    this.#onEvent = onEvent;
    this.#latest = { affinity: work.affinity, masksCredentials: work.masksCredentials };
    this.#lists = new ListWatcher(
      this.connection,
      (offer) => this.#publish(offer),
      () => source.announceChange(),
    );
    this.connection.observers.add((heard) => {
      if (heard.method !== "notifications/message") return;
      const { affinity, masksCredentials } = this.#latest;
      const notification = masksCredentials ? source.connector.mask.apply(heard) : heard;
      void onEvent({ type: "log", affinity, notification });
    });
    void this.connection.ended.then(() => clearTimeout(this.#idle));
  }

  get isIdle(): boolean {
    return this.#calls === 0;
  }

  get mayHoldState(): boolean {
    return this.#guard.mayHoldState;
  }

  /** Whether closing it would go unnoticed. */
  get isDisposable(): boolean {
    return !this.mayHoldState && this.#subscriptions === 0;
  }

  get memoryBytes(): number {
    return this.connection.peer.transport.memoryBytes ?? 0;
  }

  /** While a call has timed out and it is not yet known whether the server still answers. */
  get ping(): Promise<void> | undefined {
    return this.#ping;
  }

  lease(work: Call | Subscription): Lease {
    const isCall = "method" in work;
    const count = (change: number): void => {
      if (isCall) this.#calls += change;
      else this.#subscriptions += change;
      this.usedAt = Date.now();
    };
    count(1);
    this.#latest = { affinity: work.affinity, masksCredentials: work.masksCredentials };
    return {
      connection: this.connection,
      exclusive: false,
      around: (call, signal, send) => this.#run(call, signal, send),
      release: () => {
        count(-1);
        this.#closeWhenDue();
      },
    };
  }

  /** Closes it as soon as its calls have ended. */
  release(): void {
    this.#isReleased = true;
    this.#closeWhenDue();
  }

  async #run(call: Call, signal: AbortSignal, send: () => Promise<JsonObject>): Promise<JsonObject> {
    const wasBlank = !this.mayHoldState;
    const admitting = this.#guard.admit(call);
    if (admitting) await unlessAborted(admitting, signal);
    try {
      const result = await send();
      const settling = this.#lists.settle();
      if (settling) await settling;
      return result;
    } catch (error) {
      if (error instanceof SessionExpired && wasBlank && this.mayHoldState) await this.#guard.erase();
      if (signal.aborted) this.#checkAlive(isFailure(signal.reason, "timeout"));
      throw error;
    }
  }

  /** A process that is stuck in a call that was given up would hold up every later one. */
  #checkAlive(hasTimedOut: boolean): void {
    const { connection } = this;
    if (connection.server.transport !== "stdio" || this.#ping) return;
    const patienceMs = hasTimedOut
      ? PING_MS
      : Math.max(PING_AFTER_CANCEL_MS, (connection.server.timeoutSeconds ?? 0) * 1000);
    // The modern era has no ping. Any answer will do, an error too.
    const method = connection.era === "modern" ? "server/discover" : "ping";
    const ping = settlesWithin(connection.request(method, {}, {}), patienceMs).then((isAnswered) => {
      if (hasTimedOut) this.#ping = undefined;
      // After a cancellation, a later call may be what keeps it busy, and that has a deadline of its own.
      if (!isAnswered && (hasTimedOut || this.isIdle))
        void connection.close("stopped answering, and was ended");
    });
    if (hasTimedOut) this.#ping = ping;
  }

  async #publish(offer: ServerManifest): Promise<void> {
    if (this.#isReleased) return;
    const differs = await this.#onEvent({
      type: "conversation_offer",
      affinity: this.#latest.affinity,
      conversation: this.conversation.id,
      fingerprint: fingerprint(this.connection.server),
      offer: this.source.connector.mask.apply({ ...offer, warnings: [] }),
    });
    // Lists of its own are state, even if a read-only tool made them.
    if (differs && !this.mayHoldState && !this.#isReleased) await this.#guard.record();
  }

  #closeWhenDue(): void {
    if (this.#calls > 0) return;
    if (this.#isReleased || (!this.connection.greeting && this.#subscriptions === 0)) {
      void this.connection.close();
    } else if (this.#subscriptions === 0) {
      const { timeoutMs } = this.conversation;
      const { idleTimeoutSeconds } = this.connection.server;
      const leftMs =
        this.usedAt +
        (this.mayHoldState ? timeoutMs : Math.min(timeoutMs, idleTimeoutSeconds * 1000)) -
        Date.now();
      if (leftMs <= 0) void this.connection.close();
      // The timer is not set again for each call. When it fires, it looks at the last use.
      else
        this.#idle ??= setTimeout(() => {
          this.#idle = undefined;
          this.#closeWhenDue();
        }, leftMs).unref();
    }
  }
}
