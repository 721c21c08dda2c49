import { setTimeout as sleep } from "node:timers/promises";
import { availableMemory, Failure, unlessAborted } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import type { CallContext } from "../calls/call.ts";
import type { ConnectionSource } from "../connections/connection-source.ts";
import type { Lease } from "../connections/lease.ts";
import { type ConnectionRequest, ConversationConnection } from "./conversation-connection.ts";
import { chooseVictim } from "./eviction.ts";
import { LostStateGuard } from "./lost-state-guard.ts";
import { stateRecordOf } from "./state-records.ts";

/** When every connection is in a call, a new conversation waits this long for one to end. */
const SLOT_WAIT_MS = 2000;
const SLOT_POLL_MS = 50;
const MEMORY_CHECK_MS = 1000;

export interface ConversationsOptions {
  store: Store;
  /** The default is half of the memory that this process has. */
  maxSessionMebibytes?: number;
  log: Logger;
  metrics: Metrics;
}

/** The connections that this process keeps for conversations, bounded in number and in memory. */
export class Conversations {
  readonly #store: Store;
  readonly #log: Logger;
  /** By server, then by conversation. */
  readonly #byServer = new Map<string, Map<string, ConversationConnection>>();
  readonly #maxBytes: number;
  readonly #memoryChecks = setInterval(() => this.#enforceMemoryLimit(), MEMORY_CHECK_MS).unref();
  readonly #countEviction: (limit: string) => void;

  constructor({ store, maxSessionMebibytes, log, metrics }: ConversationsOptions) {
    this.#store = store;
    this.#log = log;
    this.#maxBytes =
      maxSessionMebibytes === undefined ? availableMemory() / 2 : maxSessionMebibytes * 2 ** 20;
    const count = (): number => this.#all().length;
    const bytes = (): number => sumOfMemory(this.#all());
    metrics.observe("conversation_connections", "Connections that are kept for conversations.", [], count);
    metrics.observe("conversation_memory_bytes", "The memory that their processes hold.", [], bytes);
    const evictions = metrics.counter("conversation_evictions_total", "Those closed to make room.", [
      "limit",
    ]);
    this.#countEviction = (limit) => evictions.inc({ limit });
  }

  has({ server, conversation, placementId }: CallContext): boolean {
    const entry = conversation && this.#byServer.get(server.name)?.get(conversation.id);
    return entry?.connection.isOpen === true && entry.placementId === placementId;
  }

  uses(source: ConnectionSource): boolean {
    return this.#all().some((entry) => entry.source === source);
  }

  /** The conversation's connection, which is opened if it has none. */
  async lease(request: ConnectionRequest, signal: AbortSignal): Promise<Lease> {
    const { work, conversation, source } = request;
    const { name, maxSessions } = work.server;
    let giveUpAt: number | undefined;
    let isKnownLost = false;
    for (;;) {
      const entry = this.#byServer.get(name)?.get(conversation.id);
      if (entry?.ping) {
        await unlessAborted(entry.ping, signal);
        continue;
      }
      if (entry?.source === source && this.has(work)) return entry.lease(work);
      if (entry) {
        isKnownLost = entry.mayHoldState;
        this.#remove(name, conversation.id);
      }
      const others = [...(this.#byServer.get(name)?.values() ?? [])];
      if (others.length < maxSessions) return this.#open(request, isKnownLost).lease(work);
      // No connection is evicted for a server that cannot be started.
      source.connector.backoff.throwIfTooSoon();
      const victim = chooseVictim(others, () => 1, work.person);
      if (victim) {
        this.#evict(victim, "max_sessions");
        continue;
      }
      if (!giveUpAt || others.some(({ connection }) => !connection.serverInfo))
        giveUpAt = Date.now() + SLOT_WAIT_MS;
      if (Date.now() > giveUpAt) {
        throw new Failure(
          "overloaded",
          `Server "${name}" has ${maxSessions} conversations (max_sessions), and none can be closed now. Try again shortly.`,
        );
      }
      await unlessAborted(sleep(SLOT_POLL_MS), signal);
    }
  }

  /** Closes the conversation's connections, as soon as their calls have ended. */
  release(id: string): void {
    for (const server of this.#byServer.keys()) this.#remove(server, id);
  }

  releasePerson(person: string): void {
    for (const entry of this.#all()) if (entry.person === person) void entry.connection.close();
  }

  close(): void {
    clearInterval(this.#memoryChecks);
  }

  #all(): ConversationConnection[] {
    return [...this.#byServer.values()].flatMap((connections) => [...connections.values()]);
  }

  #open(request: ConnectionRequest, isKnownLost: boolean): ConversationConnection {
    const { name } = request.work.server;
    const { id } = request.conversation;
    const guard = new LostStateGuard(stateRecordOf(this.#store, request.conversation, name), isKnownLost);
    const entry = new ConversationConnection(request, guard);
    this.#byServer.set(name, (this.#byServer.get(name) ?? new Map()).set(id, entry));
    void entry.connection.ended.then(() => {
      if (this.#byServer.get(name)?.get(id) === entry) this.#remove(name, id);
    });
    return entry;
  }

  #remove(server: string, id: string): void {
    const connections = this.#byServer.get(server);
    connections?.get(id)?.release();
    connections?.delete(id);
    if (connections?.size === 0) this.#byServer.delete(server);
  }

  #evict(victim: ConversationConnection, limit: string): void {
    const server = victim.connection.server.name;
    this.#remove(server, victim.conversation.id);
    this.#countEviction(limit);
    const level = victim.mayHoldState ? "info" : "debug";
    this.#log[level]({ server, limit }, "a conversation's connection was closed to make room");
  }

  #enforceMemoryLimit(): void {
    let all = this.#all();
    while (sumOfMemory(all) > this.#maxBytes) {
      // The newest connection is never evicted, or a server that is larger than the limit could not be used.
      const newest = all.reduce((a, b) => (b.usedAt >= a.usedAt ? b : a));
      const processes = all.filter((entry) => entry !== newest && entry.memoryBytes > 0);
      const victim = chooseVictim(processes, ({ memoryBytes }) => memoryBytes);
      if (!victim) return;
      this.#evict(victim, "max_session_memory");
      all = all.filter((entry) => entry !== victim);
    }
  }
}

function sumOfMemory(all: ConversationConnection[]): number {
  return all.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0);
}
