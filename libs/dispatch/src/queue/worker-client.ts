import { Failure, guardJson, isFailure, type JsonObject } from "@toolyard/base";
import type { StdioServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import { EndpointGone } from "@toolyard/store";
import {
  type Call,
  conversationOf,
  fingerprint,
  keepsConnection,
  type QueueMeter,
  type ServerManifest,
  type Subscriber,
  type Subscription,
  subscriptionEnded,
} from "@toolyard/upstream";
import { Counts } from "../counts.ts";
import type { DurableCallOptions } from "../dispatcher.ts";
import { CannotStart, lostDuringCall, NotRun, notRunIfStoreFailed } from "../errors.ts";
import { callQueueOf, controlQueueOf, type WorkQueue } from "../protocol/channels.ts";
import { AnyObject, DiscoveryReply, type WorkRequest } from "../protocol/messages.ts";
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
}

/** Sends discovery, calls and subscriptions to workers. */
export class WorkerClient {
  /** By server, the worker that last announced a change. Only its `shared` process is sure to show it. */
  readonly lastAnnouncers = new Map<string, string>();
  readonly #options: WorkerClientOptions;
  readonly #openCalls = new Counts();

  constructor(options: WorkerClientOptions) {
    this.#options = options;
  }

  async discover(server: StdioServer, signal: AbortSignal): Promise<ServerManifest> {
    const { scheduler } = this.#options;
    const queue = controlQueueOf(server);
    const reserve = async (): Promise<Reservation> => {
      const announcer = server.isolation === "shared" && this.lastAnnouncers.get(server.name);
      const reservation = announcer && (await scheduler.reserveOn(announcer, queue, signal));
      if (!reservation) this.lastAnnouncers.delete(server.name);
      return reservation || scheduler.reserveAny(queue, signal);
    };
    const reply = DiscoveryReply.parse(
      await deliver(server, reserve, (slot) => this.#send(slot, { type: "discover", server }, signal)),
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
    const { bus, scheduler, eventAddress: gateway, queueMeter } = this.#options;
    const { signal } = caller;
    const queue = callQueueOf(server, call.conversation !== undefined);
    const reserveNew = (): Promise<Reservation> => this.#reserve(call, queue, signal);
    const key = durable ? undefined : reuseKeyOf(call, queue);
    const reserve = (): Promise<Reservation> =>
      queueMeter(server, key ? scheduler.reuseOr(key, reserveNew) : reserveNew());
    this.#throwIfFull(server, queue);
    this.#openCalls.add(queue.name, 1);
    const { address, close } = serveCaller(bus.rpc, caller, call);
    try {
      const result = await deliver(server, reserve, (reservation) => {
        if (durable) return this.#startDurable(reservation, call, caller, durable);
        const placed = { ...call, placementId: reservation.placementId };
        return this.#send(reservation, { type: "call", call: placed, line: address, gateway }, signal);
      });
      return AnyObject.parse(result);
    } finally {
      close();
      this.#openCalls.add(queue.name, -1);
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

  #reserve(work: Call | Subscription, queue: WorkQueue, signal: AbortSignal): Promise<Reservation> {
    const { scheduler } = this.#options;
    const needsOwner = keepsConnection(work) || ("pinned" in work && work.pinned);
    return needsOwner ? scheduler.reserveOwner(work, queue, signal) : scheduler.reserveAny(queue, signal);
  }

  #send(reservation: Reservation, work: WorkRequest, signal: AbortSignal): Promise<unknown> {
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
    const work: WorkRequest = { type: "detach", call, timeoutMs, keepMs };
    await this.#send(reservation, work, caller.signal).catch((error) => {
      if (!(error instanceof EndpointGone)) throw error;
      if (!error.mayHaveArrived) throw new NotRun("The worker never got the call.");
    });
    return rejoin(this.#options.bus, handleOf(reservation), caller);
  }

  /** Bounds the calls that this gateway has open with a server. */
  #throwIfFull({ name: server, maxQueue }: StdioServer, { name, pool, limit = 0 }: WorkQueue): void {
    const running = limit * Math.max(this.#options.registry.count(pool), 1);
    if (this.#openCalls.get(name) < running + maxQueue) return;
    throw new Failure(
      "overloaded",
      `Server "${server}" is busy: ${running} calls can run (max_concurrency on each worker) and ${maxQueue} can wait (max_queue). Try again shortly.`,
    );
  }
}

/** Sends the work to a worker, and to another only if it is certain that the first never received it. */
async function deliver(
  server: StdioServer,
  reserve: () => Promise<Reservation>,
  send: (reservation: Reservation) => Promise<unknown>,
): Promise<unknown> {
  for (;;) {
    const reservation = await reserve().catch((error) => Promise.reject(notRunIfStoreFailed(error)));
    let end = reservation.release;
    try {
      const reply = await send(reservation);
      end = reservation.recycle ?? end;
      return reply;
    } catch (error) {
      // Another worker may have room for a new session.
      if (isFailure(error, "overloaded")) await reservation.undoPlacement?.().catch(() => {});
      if (!(error instanceof EndpointGone)) throw error;
      if (error.mayHaveArrived) throw lostDuringCall("worker", server.name);
    } finally {
      end();
    }
  }
}

/** Calls with the same key may reuse a reservation. `fresh` calls have none, so they spread over all workers. */
function reuseKeyOf(call: Call, queue: WorkQueue): string | undefined {
  const conversation = conversationOf(call);
  if (conversation) return `${fingerprint(call.server)} ${conversation.id}`;
  return call.server.isolation === "shared" ? queue.name : undefined;
}
