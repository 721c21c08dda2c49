import { totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, unlessAborted } from "@toolyard/base";
import type { Logger, Metrics } from "@toolyard/telemetry";
import type { Usage } from "../call.ts";
import type { OnEvent } from "../events.ts";
import type { ConnectionSource } from "../pool/connection-source.ts";
import type { Lease } from "../pool/lease.ts";
import { type ConnectionRequest, ConversationConnection } from "./conversation-connection.ts";
import { chooseVictim } from "./eviction.ts";
import { StateGuard } from "./state-guard.ts";
import type { StateLedger } from "./state-ledger.ts";

/** When every connection is in a call, a new conversation waits this long for one to end. */
const ROOM_WAIT_MS = 2000;
const ROOM_POLL_MS = 50;
const MEMORY_CHECK_MS = 1000;

export interface ConversationsOptions {
  ledger: StateLedger;
  /** The default is half of the memory that this process has. */
  maxSessionMebibytes?: number;
  onEvent: OnEvent;
  log: Logger;
  metrics: Metrics;
}

/** The connections that this process keeps for conversations, bounded in number and in memory. */
export class Conversations {
  readonly #options: ConversationsOptions;
  /** By server, then by conversation. */
  readonly #byServer = new Map<string, Map<string, ConversationConnection>>();
  readonly #maxBytes: number;
  readonly #memoryChecks = setInterval(() => this.#fitInMemory(), MEMORY_CHECK_MS).unref();
  readonly #countEviction: (limit: string) => void;

  constructor(options: ConversationsOptions) {
    const { maxSessionMebibytes, metrics } = options;
    this.#options = options;
    const available = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    this.#maxBytes = maxSessionMebibytes === undefined ? available / 2 : maxSessionMebibytes * 2 ** 20;
    metrics.observe(
      "conversation_connections",
      "Connections that are kept for conversations.",
      [],
      () => this.#all().length,
    );
    metrics.observe("conversation_memory_bytes", "The memory that their processes hold.", [], () =>
      sumOfMemory(this.#all()),
    );
    const evictions = metrics.counter("conversation_evictions_total", "Those closed to make room.", [
      "limit",
    ]);
    this.#countEviction = (limit) => evictions.inc({ limit });
  }

  has({ server, conversation, placementId }: Usage): boolean {
    const held = conversation && this.#byServer.get(server.name)?.get(conversation.id);
    return held?.connection.isOpen === true && held.placementId === placementId;
  }

  uses(source: ConnectionSource): boolean {
    return this.#all().some((held) => held.source === source);
  }

  /** The conversation's connection, which is opened if it has none. */
  async lease(request: ConnectionRequest, signal: AbortSignal): Promise<Lease> {
    const { work, conversation, source } = request;
    const { name, maxSessions } = work.server;
    let giveUpAt: number | undefined;
    let isKnownLost = false;
    for (;;) {
      const held = this.#byServer.get(name)?.get(conversation.id);
      if (held?.ping) {
        await unlessAborted(held.ping, signal);
        continue;
      }
      if (held?.source === source && this.has(work)) return held.lease(work);
      if (held) {
        isKnownLost = held.mayHoldState;
        this.#remove(name, conversation.id);
      }
      const others = [...(this.#byServer.get(name)?.values() ?? [])];
      if (others.length < maxSessions) return this.#open(request, isKnownLost).lease(work);
      // A server that cannot be started must not cost anyone their state.
      source.connector.restarts.check();
      const victim = chooseVictim(others, () => 1, work.person);
      if (victim) {
        this.#evict(victim, "max_sessions");
        continue;
      }
      if (!giveUpAt || others.some(({ connection }) => !connection.greeting))
        giveUpAt = Date.now() + ROOM_WAIT_MS;
      if (Date.now() > giveUpAt) {
        throw new Failure(
          "overloaded",
          `Server "${name}" has ${maxSessions} conversations (max_sessions), and none can be closed now. Try again shortly.`,
        );
      }
      await unlessAborted(sleep(ROOM_POLL_MS), signal);
    }
  }

  /** Closes the conversation's connections, as soon as their calls have ended. */
  release(id: string): void {
    for (const server of this.#byServer.keys()) this.#remove(server, id);
  }

  close(): void {
    clearInterval(this.#memoryChecks);
  }

  #all(): ConversationConnection[] {
    return [...this.#byServer.values()].flatMap((connections) => [...connections.values()]);
  }

  #open(request: ConnectionRequest, isKnownLost: boolean): ConversationConnection {
    const { ledger, onEvent } = this.#options;
    const { name } = request.work.server;
    const { id } = request.conversation;
    const guard = new StateGuard(ledger, request.conversation, name, isKnownLost);
    const held = new ConversationConnection(request, guard, onEvent);
    this.#byServer.set(name, (this.#byServer.get(name) ?? new Map()).set(id, held));
    void held.connection.ended.then(() => {
      if (this.#byServer.get(name)?.get(id) === held) this.#remove(name, id);
    });
    return held;
  }

  #remove(server: string, id: string): void {
    const connections = this.#byServer.get(server);
    connections?.get(id)?.release();
    connections?.delete(id);
    if (connections?.size === 0) this.#byServer.delete(server);
  }

  #evict(victim: ConversationConnection, limit: string): void {
    const { server, mayHoldState } = victim;
    this.#remove(server, victim.conversation.id);
    this.#countEviction(limit);
    this.#options.log[mayHoldState ? "info" : "debug"](
      { server, limit },
      "a conversation's connection was closed to make room",
    );
  }

  #fitInMemory(): void {
    let all = this.#all();
    while (sumOfMemory(all) > this.#maxBytes) {
      // The newest is spared, or a server that is larger than the limit could never be used.
      const newest = all.reduce((a, b) => (b.usedAt >= a.usedAt ? b : a));
      const processes = all.filter((held) => held !== newest && held.memoryBytes > 0);
      const victim = chooseVictim(processes, ({ memoryBytes }) => memoryBytes);
      if (!victim) return;
      this.#evict(victim, "max_session_memory");
      all = all.filter((held) => held !== victim);
    }
  }
}

function sumOfMemory(all: ConversationConnection[]): number {
  return all.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0);
}
