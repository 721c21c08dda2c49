import { Failure, type JsonObject, onAbort, upToEntries } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import {
  type Broadcast,
  type ConnectionEvent,
  HEARTBEAT_MS,
  RemoteCallers,
  type WorkRequest,
} from "@toolyard/dispatch";
import type { CallerChannel } from "@toolyard/mcp";
import type { RpcBus } from "@toolyard/store";
import {
  endWithError,
  endWithResult,
  type Logger,
  levelOf,
  type Tracer,
  traceIdOf,
} from "@toolyard/telemetry";
import { type Call, fingerprint, keepsConnection, type Upstreams } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import type { DurableCalls } from "./durable-calls.ts";

/** A server is retired after this many heartbeats in which no gateway has said that it still uses it. */
const UNUSED_AFTER_HEARTBEATS = 120_000 / HEARTBEAT_MS;

/** Does the work that gateways send, on this process's connections to servers. */
export class WorkRunner {
  readonly #upstreams: Upstreams;
  readonly #rpc: RpcBus;
  readonly #callers: RemoteCallers;
  readonly #durableCalls: DurableCalls;
  readonly #log: Logger;
  readonly #tracer: Tracer | undefined;
  readonly #running = new Map<AbortController, WorkRequest["type"]>();
  /** By affinity, the gateway that last had a call for it. */
  readonly #gateways = new LRUCache<string, string>(upToEntries(10_000));
  /** By fingerprint, the number of heartbeats since a gateway last used or kept each server. */
  readonly #heartbeatsUnused = new Map<string, number>();
  #isStopping = false;

  constructor(upstreams: Upstreams, rpc: RpcBus, durableCalls: DurableCalls, log: Logger, tracer?: Tracer) {
    this.#upstreams = upstreams;
    this.#rpc = rpc;
    this.#callers = new RemoteCallers(rpc);
    this.#durableCalls = durableCalls;
    this.#log = log;
    this.#tracer = tracer;
  }

  /** `address` is that of the work's reservation. A durable call ignores `signal`. */
  run(work: WorkRequest, signal: AbortSignal, address: string): Promise<unknown> {
    const controller = new AbortController();
    this.#running.set(controller, work.type);
    if (work.type !== "detach") onAbort(signal, () => controller.abort(signal.reason));
    if (work.type === "subscribe" && this.#isStopping) controller.abort(interruption());
    return this.#execute(work, controller, address).finally(() => this.#running.delete(controller));
  }

  handleBroadcast(message: Broadcast): void {
    // A worker's affinity is a digest, which is also the id of the conversation of that name.
    if (message.type === "release") this.#upstreams.release(message.affinity, message.affinity);
    else if (message.type === "release_person") this.#upstreams.releasePerson(message.person);
    else if (message.type === "retire") {
      this.#heartbeatsUnused.delete(message.fingerprint);
      this.#upstreams.retire(message.fingerprint);
    } else if (message.type === "keep" && this.#heartbeatsUnused.has(message.fingerprint))
      this.#heartbeatsUnused.set(message.fingerprint, 0);
  }

  /** Called at each heartbeat that is received. A gateway that restarts without a server never retires it. */
  retireUnused(): void {
    for (const [key, heartbeats] of this.#heartbeatsUnused) {
      if (heartbeats < UNUSED_AFTER_HEARTBEATS) this.#heartbeatsUnused.set(key, heartbeats + 1);
      else if (this.#heartbeatsUnused.delete(key)) this.#upstreams.retireWhenUnused(key);
    }
  }

  /** Forwards what a server sent between calls. Log messages may be dropped, but new lists never are. */
  forwardEvent(event: ConnectionEvent): Promise<boolean> | undefined {
    const gateway = this.#gateways.get(event.affinity);
    if (event.type === "conversation_offer") return this.#rpc.request(gateway ?? "", event).then(Boolean);
    if (gateway) this.#callers.sendOrDrop(gateway, event);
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

  async #execute(work: WorkRequest, controller: AbortController, address: string): Promise<unknown> {
    const { signal } = controller;
    const server = serverOf(work);
    this.#heartbeatsUnused.set(fingerprint(server), 0);
    switch (work.type) {
      case "discover": {
        const reason = this.#upstreams.whyCannotStart(server);
        return reason === undefined
          ? this.#upstreams.discover(server, signal, work.listWaitMs)
          : { obstacle: reason };
      }
      case "subscribe":
        return this.#upstreams.subscribe(work.subscription, this.#callers.channelTo(work.line, signal));
      case "call":
        if (keepsConnection(work.call)) this.#gateways.set(work.call.affinity, work.gateway);
        return this.#call(work.call, this.#callers.channelTo(work.line, signal));
      case "detach":
        if (keepsConnection(work.call)) this.#gateways.set(work.call.affinity, work.gateway);
        return this.#durableCalls.start(address, work, controller, (caller) => this.#call(work.call, caller));
    }
  }

  async #call(call: Call, caller: CallerChannel): Promise<JsonObject> {
    const { requestId, server, method, parentSpan } = call;
    const span = parentSpan ? this.#tracer?.start("run on worker", "consumer", parentSpan) : undefined;
    span?.describe({ "toolyard.server": server.name });
    const started = performance.now();
    let outcome = "server_error";
    try {
      const result = await this.#upstreams.call(span ? { ...call, parentSpan: span.context } : call, caller);
      outcome = result.isError ? "tool_error" : "ok";
      if (span) endWithResult(span, result);
      return result;
    } catch (error) {
      if (error instanceof Failure) outcome = error.kind;
      if (span) endWithError(span, error);
      throw error;
    } finally {
      const ms = Math.round(performance.now() - started);
      const traceId = traceIdOf(parentSpan);
      this.#log[levelOf(outcome)]({ requestId, traceId, server: server.name, method, outcome, ms }, "call");
    }
  }
}

function serverOf(work: WorkRequest): ServerConfig {
  if (work.type === "discover") return work.server;
  return work.type === "subscribe" ? work.subscription.server : work.call.server;
}

export function interruption(): Failure {
  return new Failure(
    "interrupted",
    "The worker stopped before the call ended. Its outcome is unknown, and it was not run again.",
  );
}
