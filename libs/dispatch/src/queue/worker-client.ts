import { guardJson, isFailure, type JsonObject } from "@toolyard/base";
import type { StdioServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import { EndpointGone } from "@toolyard/store";
import type { Tracer } from "@toolyard/telemetry";
import {
  asUnsent,
  type Call,
  ConcurrencyLimit,
  conversationOf,
  keepsConnection,
  type QueueMeter,
  type ServerManifest,
  type Subscriber,
  type Subscription,
  subscriptionEnded,
  traceWait,
} from "@toolyard/upstream";
import type { DurableCallOptions } from "../dispatcher.ts";
import { CannotStart, lostDuringCall, NotRun, notRunIfStoreFailed } from "../errors.ts";
import { callQueueOf, controlQueueOf, jobQueueOf, type WorkQueue } from "../protocol/channels.ts";
import {
  AnyObject,
  type CallRequest,
  DiscoveryReply,
  type WorkerCommand,
  type WorkRequest,
} from "../protocol/messages.ts";
import { serveCaller } from "../protocol/serve-caller.ts";
import type { WorkerBus } from "../protocol/worker-bus.ts";
import type { Reservation } from "../scheduling/reservation.ts";
import type { Scheduler } from "../scheduling/scheduler.ts";
import type { WorkerRegistry } from "../scheduling/worker-registry.ts";
import { handleOf, rejoin } from "./durable-calls.ts";

interface WorkerClientOptions {
  bus: WorkerBus;
  scheduler: Scheduler;
  registry: WorkerRegistry;
  /** The RPC address at which this gateway receives each `ConnectionEvent`. */
  eventAddress: string;
  queueMeter: QueueMeter;
  tracer?: Tracer;
}

/** Sends discovery, calls and subscriptions to workers. */
export class WorkerClient {
  /** By server, the worker that last announced a change. Only its `shared` process is sure to show it. */
  readonly lastAnnouncers = new Map<string, string>();
  readonly #options: WorkerClientOptions;
  /** By queue. Calls take turns here, so a queue holds no more tickets than its workers have slots. */
  readonly #limits = new Map<string, { server: StdioServer; queue: WorkQueue; limit: ConcurrencyLimit }>();

  constructor(options: WorkerClientOptions) {
    this.#options = options;
  }

  async discover(server: StdioServer, signal: AbortSignal, listWaitMs?: number): Promise<ServerManifest> {
    const { scheduler } = this.#options;
    const queue = controlQueueOf(server);
    const reserve = async (): Promise<Reservation> => {
      const announcer = server.isolation === "shared" && this.lastAnnouncers.get(server.name);
      const reservation = announcer && (await scheduler.reserveOn(announcer, queue, signal));
      if (!reservation) this.lastAnnouncers.delete(server.name);
      return reservation || scheduler.reserveAny(queue, signal);
    };
    const reply = DiscoveryReply.parse(
      await deliver(server, reserve, (slot) =>
        this.#send(slot, { type: "discover", server, listWaitMs }, signal),
      ),
    );
    if ("obstacle" in reply) throw new CannotStart(reply.obstacle);
    // Throws on nesting that would overflow the stack of whoever reads the lists.
    guardJson(JSON.stringify(reply));
    return reply;
  }

  async call(
    server: StdioServer,
    call: Call,
    caller: CallerChannel,
    durable?: DurableCallOptions,
  ): Promise<JsonObject> {
    const { bus, scheduler, eventAddress: gateway, queueMeter, tracer } = this.#options;
    const { signal } = caller;
    const calls = callQueueOf(server, call.conversation !== undefined);
    const limit = this.#limitOf(server, calls);
    const turn = limit.acquire(call, signal);
    if (turn) await queueMeter(server, traceWait(tracer, call, "slot", turn));
    // A person's only job may take a slot that is kept from other jobs.
    const queue = call.isJob && limit.heldBy(call) > 1 ? jobQueueOf(calls) : calls;
    const tried = !durable && mayGoDirectly(call) ? new Set<string>() : undefined;
    const reserve = (): Reservation | Promise<Reservation> =>
      (tried && !signal.aborted && scheduler.routeDirectly(call, queue, tried)) ||
      queueMeter(server, traceWait(tracer, call, "worker", this.#reserve(call, queue, signal, tried)));
    const { address, close } = serveCaller(bus.rpc, caller, call);
    try {
      const result = await deliver(server, reserve, (reservation) => {
        if (durable) return this.#startDurable(reservation, call, caller, durable);
        const placed = { ...call, placementId: reservation.placementId };
        const work: CallRequest = { type: "call", call: placed, line: address, gateway };
        return this.#send(reservation, reservation.isDirect ? { ...work, lane: queue } : work, signal);
      });
      return AnyObject.parse(result);
    } finally {
      close();
      limit.release(call);
    }
  }

  async subscribe(server: StdioServer, subscription: Subscription, subscriber: Subscriber): Promise<never> {
    const { signal } = subscriber;
    const reserve = (): Promise<Reservation> => this.#reserve(subscription, controlQueueOf(server), signal);
    const { address, close } = serveCaller(this.#options.bus.rpc, subscriber);
    await deliver(server, reserve, (reservation) => {
      const placed = { ...subscription, placementId: reservation.placementId };
      return this.#send(reservation, { type: "subscribe", subscription: placed, line: address }, signal);
    }).finally(close);
    throw subscriptionEnded(server.name);
  }

  onWorkerJoined(): void {
    for (const { limit } of this.#limits.values()) limit.admitWaiters();
  }

  #reserve(
    work: Call | Subscription,
    queue: WorkQueue,
    signal: AbortSignal,
    tried?: Set<string>,
  ): Promise<Reservation> {
    const { scheduler } = this.#options;
    const needsOwner = keepsConnection(work) || ("pinned" in work && work.pinned);
    return needsOwner
      ? scheduler.reserveOwner(work, queue, signal, tried)
      : scheduler.reserveAny(queue, signal);
  }

  #send(reservation: Reservation, work: WorkRequest | WorkerCommand, signal: AbortSignal): Promise<unknown> {
    return this.#options.bus.rpc.request(reservation.desk, work, { signal });
  }

  async #startDurable(
    reservation: Reservation,
    call: Call,
    caller: CallerChannel,
    durable: DurableCallOptions,
  ): Promise<JsonObject> {
    const { timeoutMs, keepMs } = durable;
    await durable.onStart(handleOf(reservation));
    const work: WorkRequest = {
      type: "detach",
      call: { ...call, placementId: reservation.placementId },
      gateway: this.#options.eventAddress,
      timeoutMs,
      keepMs,
    };
    await this.#send(reservation, work, caller.signal).catch((error) => {
      if (!(error instanceof EndpointGone)) throw error;
      if (!error.mayHaveArrived) throw new NotRun("The worker never got the call.");
    });
    return rejoin(this.#options.bus, handleOf(reservation), caller);
  }

  /** A server that is changed keeps its limit, which counts the calls that still run, and gets its new figures. */
  #limitOf(server: StdioServer, queue: WorkQueue): ConcurrencyLimit {
    const known = this.#limits.get(queue.name);
    if (known) return Object.assign(known, { server, queue }).limit;
    const { registry } = this.#options;
    const limit: ConcurrencyLimit = new ConcurrencyLimit(server.name, () => {
      const { pool, limit: each = 0 } = latest.queue;
      const allowed = each * Math.max(registry.count(pool), 1);
      const running = registry.slotsFor(pool, each) || allowed;
      // A call that the server allows, but for which no worker has a slot, does not count against max_queue.
      return { running, waiting: latest.server.maxQueue + allowed - running };
    });
    const latest = { server, queue, limit };
    this.#limits.set(queue.name, latest);
    return limit;
  }
}

/** Sends the work to a worker, and to another only if it is certain that the first never received it. */
async function deliver(
  server: StdioServer,
  reserve: () => Reservation | Promise<Reservation>,
  send: (reservation: Reservation) => Promise<unknown>,
): Promise<unknown> {
  for (;;) {
    const reservation = await Promise.resolve(reserve()).catch((error) =>
      Promise.reject(asUnsent(notRunIfStoreFailed(error))),
    );
    try {
      return await send(reservation);
    } catch (error) {
      // Another worker may have room for a new session.
      if (isFailure(error, "overloaded")) await reservation.undoPlacement?.().catch(() => {});
      if (!(error instanceof EndpointGone)) throw error;
      if (error.mayHaveArrived) throw lostDuringCall("worker", server.name);
    } finally {
      reservation.release();
    }
  }
}

/** A call that starts a process takes far longer than a ticket does, so it gains little by going without one. */
function mayGoDirectly(call: Call): boolean {
  return call.server.isolation === "shared" || conversationOf(call) !== undefined;
}
