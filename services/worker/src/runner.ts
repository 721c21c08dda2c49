import { Failure, type JsonObject, onAbort } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Broadcast, ConnectionEvent, Lines, Work } from "@toolyard/dispatch";
import type { CallerChannel } from "@toolyard/mcp";
import type { RpcContext } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { levelOf } from "@toolyard/telemetry";
import {
  type Call,
  fingerprint,
  keepsConnection,
  type ServerManifest,
  type Upstreams,
} from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import type { Running } from "./claims.ts";
import type { DetachedCalls } from "./detached-calls.ts";

/** Gateways name the servers that they still have far more often than this. */
const UNWANTED_AFTER_HEARTBEATS = 60;

/** Does the work that gateways send, on this process's connections to servers. */
export class Runner {
  readonly #upstreams: Upstreams;
  readonly #lines: Lines;
  readonly #detached: DetachedCalls;
  readonly #log: Logger;
  readonly #running = new Map<AbortController, Work["type"]>();
  /** By affinity, the gateway that last had a call for it. */
  readonly #gateways = new LRUCache<string, string>({ max: 10_000 });
  /** By fingerprint, the heartbeats since a gateway last spoke of a server. */
  readonly #unmentioned = new Map<string, number>();
  #isStopping = false;

  constructor(upstreams: Upstreams, lines: Lines, detached: DetachedCalls, log: Logger) {
    this.#upstreams = upstreams;
    this.#lines = lines;
    this.#detached = detached;
    this.#log = log;
  }

  run(work: Work, { signal }: RpcContext, desk: string): Running {
    const controller = new AbortController();
    this.#running.set(controller, work.type);
    if (work.type !== "detach") onAbort(signal, () => controller.abort(signal.reason));
    if (work.type === "subscribe" && this.#isStopping) controller.abort(interruption());
    const over = this.#do(work, controller, desk).finally(() => this.#running.delete(controller));
    return { over, reply: work.type === "detach" ? Promise.resolve() : over };
  }

  hear(notice: Broadcast): void {
    // An affinity's alias is also the id of the conversation of that name.
    if (notice.type === "release") this.#upstreams.release(notice.affinity, notice.affinity);
    else if (notice.type === "retire") this.#retire(notice.fingerprint);
    else if (notice.type === "keep" && this.#unmentioned.has(notice.fingerprint))
      this.#unmentioned.set(notice.fingerprint, 0);
  }

  /** Called for each heartbeat that a gateway heard. A gateway that restarts with other servers retires none. */
  retireUnwanted(): void {
    for (const [key, heartbeats] of this.#unmentioned) {
      if (heartbeats < UNWANTED_AFTER_HEARTBEATS) this.#unmentioned.set(key, heartbeats + 1);
      else if (this.#unmentioned.delete(key)) this.#upstreams.forget(key);
    }
  }

  /** Passes on what a server said on a kept connection. Only new lists get an answer. */
  pass(news: ConnectionEvent): Promise<boolean> | undefined {
    const gateway = this.#gateways.get(news.affinity);
    if (news.type === "conversation_offer") return this.#lines.request(gateway ?? "", news).then(Boolean);
    if (gateway) this.#lines.tell(gateway, news);
    return undefined;
  }

  /** Subscriptions never end by themselves, and their gateways renew them elsewhere. */
  endSubscriptions(): void {
    this.#isStopping = true;
    for (const [controller, type] of this.#running)
      if (type === "subscribe") controller.abort(interruption());
  }

  interrupt(): void {
    for (const controller of this.#running.keys()) controller.abort(interruption());
  }

  async #do(work: Work, controller: AbortController, desk: string): Promise<unknown> {
    const { signal } = controller;
    switch (work.type) {
      case "discover":
        return this.#discover(this.#mention(work.server), signal);
      case "subscribe":
        this.#mention(work.subscription.server);
        return this.#upstreams.subscribe(work.subscription, this.#lines.to(work.line, signal));
      case "call":
        this.#mention(work.call.server);
        if (keepsConnection(work.call)) this.#gateways.set(work.call.affinity, work.gateway);
        return this.#call(work.call, this.#lines.to(work.line, signal));
      case "detach":
        this.#mention(work.call.server);
        return this.#detached.start(desk, work, controller, (line) => this.#call(work.call, line));
    }
  }

  async #call(call: Call, line: CallerChannel): Promise<JsonObject> {
    const { requestId, server, method } = call;
    const started = performance.now();
    let outcome = "server_error";
    try {
      const result = await this.#upstreams.call(call, line);
      outcome = result.isError ? "tool_error" : "ok";
      return result;
    } catch (error) {
      if (error instanceof Failure) outcome = error.kind;
      throw error;
    } finally {
      const ms = Math.round(performance.now() - started);
      this.#log[levelOf(outcome)]({ requestId, server: server.name, method, outcome, ms }, "call");
    }
  }

  async #discover(server: ServerConfig, signal: AbortSignal): Promise<ServerManifest | { obstacle: string }> {
    const obstacle = this.#upstreams.whyCannotStart(server);
    return obstacle === undefined ? this.#upstreams.discover(server, signal) : { obstacle };
  }

  #mention(server: ServerConfig): ServerConfig {
    this.#unmentioned.set(fingerprint(server), 0);
    return server;
  }

  #retire(key: string): void {
    this.#unmentioned.delete(key);
    this.#upstreams.retire(key);
  }
}

export function interruption(): Failure {
  return new Failure(
    "interrupted",
    "The worker stopped before the call ended. Its outcome is unknown, and it was not run again.",
  );
}
