import { hash } from "node:crypto";
import { resolveTarget, type ServerConfig } from "@toolyard/config";
import { Failure, type JsonObject, type Line, messageOf } from "@toolyard/protocol";
import type { Metrics } from "@toolyard/telemetry";
import type { Call, Subscription } from "./call.ts";
import type { Offer } from "./discovery.ts";
import { queueMeter, spareMeter } from "./meters.ts";
import { Pool, type PoolOptions } from "./pool/pool.ts";
import { Supervisor } from "./processes/supervisor.ts";
import type { Subscriber } from "./subscriptions.ts";
import { type Dial, HttpAgent } from "./transports/http-agent.ts";

export interface UpstreamOptions
  extends Omit<PoolOptions, "supervisor" | "agent" | "tunnelAgent" | "meterQueue" | "meterSpare"> {
  /** Reaches a reverse node. */
  dialNode?: Dial;
  metrics: Metrics;
}

/** Identifies a server by all that shapes its connections, leaving out how its tools are presented. */
export function fingerprint(server: ServerConfig): string {
  const { description, alwaysLoad, prefix, includeTools, excludeTools, ...connection } = server;
  // A fingerprint is stored in the clear, so the revision stands for the secrets.
  if (connection.credentials) connection.credentials = { ...connection.credentials, secrets: {} };
  return hash("sha256", JSON.stringify(connection), "base64url");
}

/** Every connection that this process has to a server. */
export class Upstreams {
  readonly #options: PoolOptions;
  readonly #pools = new Map<string, Pool>();
  readonly #retiring = new Set<Pool>();
  readonly #fingerprints = new WeakMap<ServerConfig, string>();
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
      meterQueue: queueMeter(metrics),
      meterSpare: spareMeter(metrics),
    };
  }

  /** Why this process cannot start the server, such as a missing variable. */
  obstacleTo(server: ServerConfig): string | undefined {
    try {
      resolveTarget(server, this.#options.variables);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  async discover(server: ServerConfig, signal: AbortSignal): Promise<Offer> {
    return this.#poolOf(server).discover(signal);
  }

  /** `onStart` runs when the call's turn has come. If it rejects, the call is not made. */
  async call(call: Call, line: Line, onStart?: () => Promise<void>): Promise<JsonObject> {
    return this.#poolOf(call.server).call(call, line, onStart);
  }

  async subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    return this.#poolOf(subscription.server).subscribe(subscription, subscriber);
  }

  release(affinity: string): void {
    for (const pool of this.#pools.values()) pool.release(affinity);
  }

  /** Closes the connections of the server with this fingerprint, once its calls have ended. */
  retire(key: string): void {
    const pool = this.#pools.get(key);
    if (!pool) return;
    this.#pools.delete(key);
    this.#retiring.add(pool);
    void pool
      .idle()
      .then(() => pool.close())
      .then(() => this.#retiring.delete(pool));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#pools.values(), ...this.#retiring].map((pool) => pool.close()));
    await this.#options.supervisor.close();
    await Promise.all([this.#options.agent.destroy(), this.#options.tunnelAgent.destroy()]);
  }

  #poolOf(server: ServerConfig): Pool {
    if (this.#closed) throw new Failure("unavailable", "Toolyard is shutting down.");
    let key = this.#fingerprints.get(server);
    if (key === undefined) {
      key = fingerprint(server);
      this.#fingerprints.set(server, key);
    }
    let pool = this.#pools.get(key);
    if (!pool) {
      pool = new Pool(server, this.#options);
      this.#pools.set(key, pool);
    }
    return pool;
  }
}
