import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred, isFailure, settlesWithin, unlessAborted } from "@toolyard/base";
import { askRedis, EndpointGone, StoreError } from "@toolyard/store";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { NotRun } from "../dispatcher.ts";
import { KeptClaims } from "./kept-claims.ts";
import type { Link } from "./link.ts";
import type { Roster } from "./roster.ts";
import {
  Claim,
  DEFAULT_POOL,
  type Lane,
  poolChannel,
  RECONNECT_MS,
  type Ticket,
  type WorkerCommand,
} from "./wire.ts";

/** How often a waiting call checks that there is a worker, and that its ticket is still in the queue. */
const CHECK_MS = 1000;
/** By this many checks, a worker that is alive has been heard from. */
const CHECKS_FOR_A_HEARTBEAT = 5;
const RETRY_MS = 100;

/** A worker that has room for one piece of work, and keeps it until `release`. */
export interface Reservation extends Claim {
  release(): void;
  /** In place of `release`, for one that may serve another call. */
  keep?(): void;
  /** Present where the worker holds the caller's connection. */
  placementId?: string;
  /** Lets the caller's next call go to any worker, where this is their first. */
  undo?(): Promise<void>;
}

/**
 * Finds a worker for a piece of work. The queue carries only a ticket, and the work stays here until
 * a worker claims it. One claim is granted, so nothing that happens to Redis can run it twice.
 */
export class Tickets {
  readonly #link: Link;
  readonly #redis: Redis;
  readonly #roster: Roster;
  readonly #openQueue: (name: string) => Queue<Ticket>;
  readonly #queues = new Map<string, Queue<Ticket>>();
  readonly #announcedAt = new Map<string, number>();
  readonly #kept = new KeptClaims();

  constructor(link: Link, redis: Redis, roster: Roster, openQueue: (name: string) => Queue<Ticket>) {
    this.#link = link;
    this.#redis = redis;
    this.#roster = roster;
    this.#openQueue = openQueue;
  }

  /** Waits in the lane's queue for any worker of its pool. */
  queue(lane: Lane, signal: AbortSignal): Promise<Reservation> {
    return this.#reserve(signal, async (ticket, claimed) => {
      await this.#announce(lane);
      let id = await this.#add(lane, ticket);
      try {
        for (let checks = 1; !(await settlesWithin(claimed, CHECK_MS)); checks++) {
          await this.#announce(lane);
          if (checks >= CHECKS_FOR_A_HEARTBEAT && this.#roster.count(lane.pool) === 0) throw noWorker(lane);
          const state = await this.#ask(lane, (queue) => queue.getJobState(id));
          // Whoever took the ticket is full or gone, or Redis has lost it.
          if (state !== "waiting") id = await this.#add(lane, ticket);
        }
        await claimed;
      } catch (error) {
        // While the workers are full, nothing else would clear the tickets of calls that gave up.
        this.#ask(lane, (queue) => queue.remove(id)).catch(() => {});
        throw error;
      }
    });
  }

  /** Calls `reserve`, unless a call with this key has just ended whose worker can be asked again. */
  async keptOr(key: string, reserve: () => Promise<Reservation>): Promise<Reservation> {
    // A call that was sent into an outage could not be said not to have run.
    const kept = this.#redis.status === "ready" && this.#kept.take(key);
    return kept || this.#kept.adopt(key, await reserve());
  }

  /** Waits for one worker. Resolves with nothing if it is gone or stopping. */
  async direct(worker: string, lane: Lane, signal: AbortSignal): Promise<Reservation | undefined> {
    let giveUpAt: number | undefined;
    for (;;) {
      try {
        return await this.#reserve(signal, async (ticket) => {
          await this.#link.board.request(worker, { type: "ticket", ticket, lane } satisfies WorkerCommand, {
            signal,
          });
          // Unless its claim has come by now, it never will.
          throw new EndpointGone(false);
        });
      } catch (error) {
        signal.throwIfAborted();
        if (isFailure(error, "interrupted")) return undefined;
        if (!(error instanceof EndpointGone)) throw error;
      }
      // This throws when it is Redis that is gone, not the worker.
      await this.#link.mail.send(poolChannel(lane.pool), lane);
      giveUpAt ??= Date.now() + RECONNECT_MS;
      if (Date.now() > giveUpAt) return undefined;
      await sleep(RETRY_MS);
    }
  }

  /** Makes each lane known again, for a worker that has just joined. */
  announceAgain(): void {
    this.#announcedAt.clear();
  }

  async close(): Promise<void> {
    this.#redis.disconnect();
    await Promise.allSettled([...this.#queues.values()].map((queue) => queue.close()));
  }

  async #reserve(
    signal: AbortSignal,
    offer: (ticket: Ticket, claimed: Promise<unknown>) => Promise<void>,
  ): Promise<Reservation> {
    signal.throwIfAborted();
    const claimed = deferred<Claim>();
    const released = deferred();
    const desk = this.#link.board.serve(async (claim) => {
      claimed.resolve(Claim.parse(claim));
      desk.close();
      await released.promise;
    });
    offer({ claimAt: desk.address }, claimed.promise).catch(claimed.reject);
    try {
      // The caller's reply goes out first.
      const release = (): void => void setImmediate(released.resolve);
      return { ...(await unlessAborted(claimed.promise, signal)), release };
    } catch (error) {
      desk.close();
      claimed.reject(error);
      released.resolve();
      throw error;
    }
  }

  /** Workers read a lane once they have heard of it. Nobody hearing means that the pool is empty. */
  async #announce(lane: Lane): Promise<void> {
    const key = `${lane.name} ${lane.limit}`;
    if (Date.now() - (this.#announcedAt.get(key) ?? 0) < CHECK_MS) return;
    if (!(await this.#link.mail.send(poolChannel(lane.pool), lane))) throw noWorker(lane);
    this.#announcedAt.set(key, Date.now());
  }

  async #add(lane: Lane, ticket: Ticket): Promise<string> {
    const jobId = randomUUID();
    await this.#ask(lane, (queue) =>
      queue.add("ticket", ticket, { jobId, removeOnComplete: true, removeOnFail: true }),
    );
    return jobId;
  }

  async #ask<T>({ name }: Lane, command: (queue: Queue<Ticket>) => Promise<T>): Promise<T> {
    // A new queue would wait for the connection.
    if (this.#redis.status !== "ready") throw new StoreError("Redis cannot be reached. Try again shortly.");
    const queue = this.#queues.get(name) ?? this.#openQueue(name);
    this.#queues.set(name, queue);
    try {
      return await askRedis(this.#redis, () => command(queue));
    } catch (error) {
      // A queue that failed as it opened never recovers.
      if (this.#queues.get(name) === queue && this.#queues.delete(name)) queue.close().catch(() => {});
      throw error;
    }
  }
}

function noWorker({ pool }: Lane): NotRun {
  const [which, flag] = pool === DEFAULT_POOL ? ["", ""] : [` in the pool "${pool}"`, ` --pool ${pool}`];
  return new NotRun(
    `No worker is running${which}, so nothing was run. Start one with "toolyard worker${flag}".`,
  );
}
