import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred, isFailure, settlesWithin, unlessAborted } from "@toolyard/base";
import { askRedis, EndpointGone, StoreError } from "@toolyard/store";
import { type CallContext, conversationOf } from "@toolyard/upstream";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { NotRun } from "../errors.ts";
import { DEFAULT_POOL, poolChannel, RECONNECT_MS, type WorkQueue } from "../protocol/channels.ts";
import { ReservationMessage, type Ticket, type WorkerCommand } from "../protocol/messages.ts";
import type { WorkerBus } from "../protocol/worker-bus.ts";
import { DirectRoutes } from "./direct-routes.ts";
import { type Owner, Placement } from "./placement.ts";
import type { Reservation } from "./reservation.ts";
import type { WorkerRegistry } from "./worker-registry.ts";

/** How often a waiting call checks that there is a worker, and that its ticket is still in the queue. */
const CHECK_MS = 1000;
/** After this many checks, a live worker would have sent a heartbeat. */
const HEARTBEAT_CHECKS = 5;
const RETRY_MS = 100;
/** How long a conversation's owner is trusted without reading its placement again. */
const OWNER_TTL_MS = 1000;

/**
 * Finds a worker for a piece of work. The queue carries only a ticket, and the work stays here until a
 * worker answers with a reservation. Only one is accepted, so no fault of Redis can run the work twice.
 */
export class Scheduler {
  readonly #bus: WorkerBus;
  readonly #redis: Redis;
  readonly #registry: WorkerRegistry;
  readonly #openQueue: (name: string) => Queue<Ticket>;
  readonly #queues = new Map<string, Queue<Ticket>>();
  readonly #announcedAt = new Map<string, number>();
  readonly #direct: DirectRoutes;
  /** By placement key. */
  readonly #recentOwners = new LRUCache<string, Owner>({ max: 10_000, ttl: OWNER_TTL_MS, ttlResolution: 0 });

  constructor(bus: WorkerBus, redis: Redis, registry: WorkerRegistry, open: (name: string) => Queue<Ticket>) {
    this.#bus = bus;
    this.#redis = redis;
    this.#registry = registry;
    this.#openQueue = open;
    this.#direct = new DirectRoutes(registry);
  }

  /** A route for a call to a `shared` server or in a conversation, if one is known without asking Redis. */
  routeDirectly(work: CallContext, queue: WorkQueue, tried: Set<string>): Reservation | undefined {
    // A call sent during an outage would have an unknown outcome, whereas a ticket fails before it is sent.
    if (this.#redis.status !== "ready") return undefined;
    if (!conversationOf(work)) return this.#direct.toAny(queue, tried);
    const placement = new Placement(this.#bus.store, work);
    const owner = this.#recentOwners.get(placement.key);
    const route = owner && this.#direct.to(owner.address, tried);
    return route && withPlacement(route, placement, owner);
  }

  /** Waits in the queue for any worker of its pool. */
  reserveAny(queue: WorkQueue, signal: AbortSignal): Promise<Reservation> {
    return this.#reserve(signal, async (ticket, reserved) => {
      await this.#announce(queue);
      let id = await this.#enqueue(queue, ticket);
      try {
        for (let checks = 1; !(await settlesWithin(reserved, CHECK_MS)); checks++) {
          await this.#announce(queue);
          if (checks >= HEARTBEAT_CHECKS && this.#registry.count(queue.pool) === 0) throw noWorker(queue);
          const state = await this.#withQueue(queue, (bull) => bull.getJobState(id));
          // The worker that took the ticket is full or gone, or Redis has lost the ticket.
          if (state !== "waiting") id = await this.#enqueue(queue, ticket);
        }
        await reserved;
      } catch (error) {
        // While the workers are full, nothing else would clear the tickets of calls that gave up.
        this.#withQueue(queue, (bull) => bull.remove(id)).catch(() => {});
        throw error;
      }
    });
  }

  /** Waits for one worker. Resolves with nothing if that worker is gone or stopping. */
  async reserveOn(worker: string, queue: WorkQueue, signal: AbortSignal): Promise<Reservation | undefined> {
    let giveUpAt: number | undefined;
    for (;;) {
      try {
        return await this.#reserve(signal, async (ticket) => {
          const command: WorkerCommand = { type: "ticket", ticket, lane: queue };
          await this.#bus.rpc.request(worker, command, { signal });
          // If the worker's reservation has not arrived before its reply, it never will.
          throw new EndpointGone(false);
        });
      } catch (error) {
        signal.throwIfAborted();
        if (isFailure(error, "interrupted")) return undefined;
        if (!(error instanceof EndpointGone)) throw error;
      }
      // This throws when it is Redis that is gone, not the worker.
      await this.#bus.messages.send(poolChannel(queue.pool), queue);
      giveUpAt ??= Date.now() + RECONNECT_MS;
      if (Date.now() > giveUpAt) return undefined;
      await sleep(RETRY_MS);
    }
  }

  /**
   * Waits for the worker that owns the caller's connection. If none does, any worker becomes the owner.
   * With `tried`, the result may be a direct route.
   */
  async reserveOwner(
    work: CallContext,
    queue: WorkQueue,
    signal: AbortSignal,
    tried?: Set<string>,
  ): Promise<Reservation> {
    const placement = new Placement(this.#bus.store, work);
    for (;;) {
      const owner = await placement.owner();
      if (owner) {
        if (tried) this.#recentOwners.set(placement.key, owner);
        const route = tried && this.#direct.to(owner.address, tried);
        const reservation = route ?? (await this.reserveOn(owner.address, queue, signal));
        if (reservation) return withPlacement(reservation, placement, owner);
        this.#recentOwners.delete(placement.key);
        await placement.dropLostOwner(owner, "worker");
        continue;
      }
      const reservation = await this.reserveAny(queue, signal);
      const assigned = await placement.assign(reservation.worker).catch((error) => {
        reservation.release();
        throw error;
      });
      if (assigned) {
        const undoPlacement = (): Promise<void> =>
          placement.unassign(assigned).finally(() => this.#recentOwners.delete(placement.key));
        return withPlacement({ ...reservation, undoPlacement }, placement, assigned);
      }
      reservation.release();
    }
  }

  /** Has each queue announced again at its next use, for a worker that has just joined. */
  announceAgain(): void {
    this.#announcedAt.clear();
  }

  async close(): Promise<void> {
    this.#redis.disconnect();
    await Promise.allSettled([...this.#queues.values()].map((queue) => queue.close()));
  }

  async #reserve(
    signal: AbortSignal,
    sendTicket: (ticket: Ticket, reserved: Promise<unknown>) => Promise<void>,
  ): Promise<Reservation> {
    signal.throwIfAborted();
    const reserved = deferred<ReservationMessage>();
    const released = deferred();
    const endpoint = this.#bus.rpc.serve(async (message) => {
      reserved.resolve(ReservationMessage.parse(message));
      endpoint.close();
      await released.promise;
    });
    sendTicket({ claimAt: endpoint.address }, reserved.promise).catch(reserved.reject);
    try {
      // The release is deferred, so that the caller's reply is sent first.
      const release = (): void => void setImmediate(released.resolve);
      return { ...(await unlessAborted(reserved.promise, signal)), release };
    } catch (error) {
      endpoint.close();
      reserved.reject(error);
      released.resolve();
      throw error;
    }
  }

  /** Workers read a queue once it is announced. If nobody receives the announcement, the pool is empty. */
  async #announce(queue: WorkQueue): Promise<void> {
    const key = `${queue.name} ${queue.limit}`;
    if (Date.now() - (this.#announcedAt.get(key) ?? 0) < CHECK_MS) return;
    if (!(await this.#bus.messages.send(poolChannel(queue.pool), queue))) throw noWorker(queue);
    this.#announcedAt.set(key, Date.now());
  }

  async #enqueue(queue: WorkQueue, ticket: Ticket): Promise<string> {
    const jobId = randomUUID();
    const options = { jobId, removeOnComplete: true, removeOnFail: true };
    await this.#withQueue(queue, (bull) => bull.add("ticket", ticket, options));
    return jobId;
  }

  async #withQueue<T>({ name }: WorkQueue, command: (bull: Queue<Ticket>) => Promise<T>): Promise<T> {
    // A new queue would wait for the connection.
    if (this.#redis.status !== "ready") throw new StoreError("Redis cannot be reached. Try again shortly.");
    const bull = this.#queues.get(name) ?? this.#openQueue(name);
    this.#queues.set(name, bull);
    try {
      return await askRedis(this.#redis, () => command(bull));
    } catch (error) {
      // A queue that failed as it opened never recovers.
      if (this.#queues.get(name) === bull && this.#queues.delete(name)) bull.close().catch(() => {});
      throw error;
    }
  }
}

function noWorker({ pool }: WorkQueue): NotRun {
  const [which, flag] = pool === DEFAULT_POOL ? ["", ""] : [` in the pool "${pool}"`, ` --pool ${pool}`];
  return new NotRun(
    `No worker is running${which}, so nothing was run. Start one with "toolyard worker${flag}".`,
  );
}

function withPlacement(reservation: Reservation, placement: Placement, { placementId }: Owner): Reservation {
  const stopKeepingAlive = placement.keepAlive();
  const release = (): void => {
    stopKeepingAlive();
    reservation.release();
  };
  return { ...reservation, placementId, release };
}
