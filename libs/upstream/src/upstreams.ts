import { Failure, type JsonObject, messageOf } from "@toolyard/base";
import { resolveTarget, type ServerConfig } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import type { Call, Subscription } from "./call.ts";
import { Conversations, type ConversationsOptions } from "./conversations/conversations.ts";
import { StateLedger } from "./conversations/state-ledger.ts";
import type { ServerManifest } from "./discovery.ts";
import { fingerprint } from "./fingerprint.ts";
import { queueMeter, spareMeter } from "./meters.ts";
import { Pool, type PoolOptions } from "./pool/pool.ts";
import { Supervisor } from "./processes/supervisor.ts";
import { userDirOf } from "./processes/user-dir.ts";
import type { Subscriber } from "./subscriptions.ts";
import { type Dial, HttpAgent } from "./transports/http-agent.ts";

/** How often a server that is no longer needed is checked for conversations that still use it. */
const FORGET_RETRY_MS = 60_000;

type Built = "supervisor" | "agent" | "tunnelAgent" | "conversations" | "meterQueue" | "meterSpare";

export interface UpstreamOptions extends Omit<PoolOptions, Built>, Omit<ConversationsOptions, "ledger"> {
  store: Store;
  /** Reaches a reverse node. */
  dialNode?: Dial;
}

/** Every connection that this process has to a server. */
export class Upstreams {
  readonly #options: PoolOptions;
  readonly #pools = new Map<string, Pool>();
  readonly #retiring = new Set<Pool>();
  readonly #forgetting = new Map<string, NodeJS.Timeout>();
  #closed = false;

  constructor(options: UpstreamOptions) {
    const agents = { agent: new HttpAgent(), tunnelAgent: new HttpAgent(options.dialNode) };
    const { metrics } = options;
    const supervisor = new Supervisor();
    metrics.observe(
      "server_processes",
      "Stdio servers that this process has started, and that still run.",
      [],
      () => supervisor.count,
    );
    this.#options = {
      ...options,
      ...agents,
      supervisor,
      conversations: new Conversations({ ...options, ledger: new StateLedger(options.store) }),
      meterQueue: queueMeter(metrics),
      meterSpare: spareMeter(metrics),
    };
  }

  /** Why this process cannot start the server, such as a missing variable. */
  whyCannotStart(server: ServerConfig): string | undefined {
    const { variables, dataDir, sandbox } = this.#options;
    try {
      const target = resolveTarget(server, {
        ...variables,
        userDir: userDirOf(dataDir, undefined, server.name),
      });
      if (target.transport === "stdio") sandbox.admit(target);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  async discover(server: ServerConfig, signal: AbortSignal): Promise<ServerManifest> {
    return this.#poolOf(server).discover(signal);
  }

  /** `onStart` runs when the call's turn has come. If it rejects, the call is not made. */
  async call(call: Call, line: CallerChannel, onStart?: () => Promise<void>): Promise<JsonObject> {
    return this.#poolOf(call.server).call(call, line, onStart);
  }

  async subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    return this.#poolOf(subscription.server).subscribe(subscription, subscriber);
  }

  /** Closes the connections that are kept for a caller, and those of their conversation. */
  release(affinity: string, conversation: string): void {
    for (const pool of this.#pools.values()) pool.release(affinity);
    this.#options.conversations.release(conversation);
  }

  /** Closes the connections of the server with this fingerprint, once its calls have ended. */
  retire(key: string): void {
    const pool = this.#pools.get(key);
    if (!pool) return;
    this.#keep(key);
    this.#pools.delete(key);
    this.#retiring.add(pool);
    void pool
      .idle()
      .then(() => pool.close())
      .then(() => this.#retiring.delete(pool));
  }

  /** Retires the server once its conversations have ended too, unless it is used again first. */
  forget(key: string): void {
    this.#keep(key);
    if (!this.#pools.get(key)?.hasConversations) this.retire(key);
    else this.#forgetting.set(key, setTimeout(() => this.forget(key), FORGET_RETRY_MS).unref());
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#options.conversations.close();
    await Promise.all([...this.#pools.values(), ...this.#retiring].map((pool) => pool.close()));
    await this.#options.supervisor.close();
    await Promise.all([this.#options.agent.destroy(), this.#options.tunnelAgent.destroy()]);
  }

  #keep(key: string): void {
    clearTimeout(this.#forgetting.get(key));
    this.#forgetting.delete(key);
  }

  #poolOf(server: ServerConfig): Pool {
    if (this.#closed) throw new Failure("unavailable", "Toolyard is shutting down.");
    const key = fingerprint(server);
    this.#keep(key);
    let pool = this.#pools.get(key);
    if (!pool) {
      pool = new Pool(server, this.#options);
      this.#pools.set(key, pool);
    }
    return pool;
  }
}
