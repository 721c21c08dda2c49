import { Failure, guardJson, isFailure, type JsonObject } from "@toolyard/base";
import type { StdioServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import { EndpointGone } from "@toolyard/store";
import {
  type Call,
  conversationOf,
  fingerprint,
  keepsConnection,
  type MeterQueue,
  type ServerManifest,
  type Subscriber,
  type Subscription,
  type Usage,
} from "@toolyard/upstream";
import { beforeSending, CannotStart, type DurableCallOptions, lostInCall, NotRun } from "../dispatcher.ts";
import { placeOf, rejoin } from "./durable-calls.ts";
import { serveLine } from "./line-desk.ts";
import type { Link } from "./link.ts";
import { reservePlaced } from "./placed-tickets.ts";
import { Placement } from "./placement.ts";
import type { Roster } from "./roster.ts";
import type { Reservation, Tickets } from "./tickets.ts";
import { AnyObject, callLane, controlLane, Discovery, type Lane, type Work } from "./wire.ts";

/** Hands the work on stdio servers to workers. */
export class Workers {
  /** By server, the worker that last announced a change. Only its `shared` process is sure to show it. */
  readonly announcers = new Map<string, string>();
  readonly #link: Link;
  readonly #tickets: Tickets;
  readonly #roster: Roster;
  readonly #newsDesk: string;
  readonly #meterQueue: MeterQueue;
  readonly #openCalls = new Map<string, number>();

  /** `newsDesk` is the address for what a server says on a kept connection between calls. */
  constructor(link: Link, tickets: Tickets, roster: Roster, newsDesk: string, meterQueue: MeterQueue) {
    this.#link = link;
    this.#tickets = tickets;
    this.#roster = roster;
    this.#newsDesk = newsDesk;
    this.#meterQueue = meterQueue;
  }

  async discover(server: StdioServer, signal: AbortSignal): Promise<ServerManifest> {
    const lane = controlLane(server);
    const reserve = async (): Promise<Reservation> => {
      const announcer = server.isolation === "shared" && this.announcers.get(server.name);
      const reservation = announcer && (await this.#tickets.direct(announcer, lane, signal));
      if (!reservation) this.announcers.delete(server.name);
      return reservation || this.#tickets.queue(lane, signal);
    };
    const found = Discovery.parse(
      await this.#hand(server, reserve, ({ desk }) => this.#send(desk, { type: "discover", server }, signal)),
    );
    if ("obstacle" in found) throw new CannotStart(found.obstacle);
    // Throws on nesting that would overflow the stack of whoever reads the lists.
    guardJson(JSON.stringify(found));
    return found;
  }

  async call(
    server: StdioServer,
    call: Call,
    line: CallerChannel,
    durable?: DurableCallOptions,
  ): Promise<JsonObject> {
    const { signal } = line;
    const lane = callLane(server, call.conversation !== undefined);
    const reserveAnew = this.#reserver(lane, (keepsConnection(call) || call.pinned === true) && call, signal);
    const key = durable ? undefined : claimKeyOf(call, lane);
    const reserve = key ? () => this.#tickets.keptOr(key, reserveAnew) : reserveAnew;
    const ended = this.#admit(server, lane);
    const lineDesk = serveLine(this.#link.board, line, { call, line });
    try {
      const result = await this.#hand(
        server,
        () => this.#meterQueue(server, reserve()),
        (reservation) => {
          if (durable) return this.#detach(reservation, call, line, durable);
          const placed = { ...call, placementId: reservation.placementId };
          const work: Work = { type: "call", call: placed, line: lineDesk.address, gateway: this.#newsDesk };
          return this.#send(reservation.desk, work, signal);
        },
      );
      return AnyObject.parse(result);
    } finally {
      lineDesk.close();
      ended();
    }
  }

  async subscribe(server: StdioServer, subscription: Subscription, subscriber: Subscriber): Promise<never> {
    const { signal } = subscriber;
    const reserve = this.#reserver(
      controlLane(server),
      keepsConnection(subscription) && subscription,
      signal,
    );
    const lineDesk = serveLine(this.#link.board, subscriber);
    try {
      await this.#hand(server, reserve, ({ desk, placementId }) =>
        this.#send(
          desk,
          { type: "subscribe", subscription: { ...subscription, placementId }, line: lineDesk.address },
          signal,
        ),
      );
      throw new Failure("unavailable", `Server "${server.name}" ended a subscription.`);
    } finally {
      lineDesk.close();
    }
  }

  /** `placed` is the work, if it must reach the worker that has its caller's connection. */
  #reserver(lane: Lane, placed: Usage | false, signal: AbortSignal): () => Promise<Reservation> {
    if (!placed) return () => this.#tickets.queue(lane, signal);
    return () => reservePlaced(this.#tickets, new Placement(this.#link.store, placed), lane, signal);
  }

  /** Gives the work to a worker, and to another only if it is certain that the first never saw it. */
  async #hand(
    { name }: StdioServer,
    reserve: () => Promise<Reservation>,
    give: (reservation: Reservation) => Promise<unknown>,
  ): Promise<unknown> {
    for (;;) {
      const reservation = await reserve().catch((error) => {
        throw beforeSending(error);
      });
      let end = reservation.release;
      try {
        const reply = await give(reservation);
        end = reservation.keep ?? end;
        return reply;
      } catch (error) {
        // Another worker may have room for a new session.
        if (isFailure(error, "overloaded")) await reservation.undo?.().catch(() => {});
        if (!(error instanceof EndpointGone)) throw error;
        if (error.mayHaveArrived) throw lostInCall("worker", name);
      } finally {
        end();
      }
    }
  }

  #send(desk: string, work: Work, signal: AbortSignal): Promise<unknown> {
    return this.#link.board.request(desk, work, { signal });
  }

  async #detach(
    reservation: Reservation,
    call: Call,
    line: CallerChannel,
    durable: DurableCallOptions,
  ): Promise<JsonObject> {
    const { timeoutMs, keepMs } = durable;
    await durable.onStart(placeOf(reservation));
    await this.#send(reservation.desk, { type: "detach", call, timeoutMs, keepMs }, line.signal).catch(
      (error) => {
        if (!(error instanceof EndpointGone)) throw error;
        if (!error.mayHaveArrived) throw new NotRun("The worker never got the call.");
      },
    );
    return rejoin(this.#link, placeOf(reservation), line);
  }

  /** Bounds the calls that this gateway has open with a server. Returns the function that ends one. */
  #admit({ name: server, maxQueue }: StdioServer, { name, pool, limit = 0 }: Lane): () => void {
    const running = limit * Math.max(this.#roster.count(pool), 1);
    const open = this.#openCalls.get(name) ?? 0;
    if (open >= running + maxQueue) {
      throw new Failure(
        "overloaded",
        `Server "${server}" is busy: ${running} calls can run (max_concurrency on each worker) and ${maxQueue} can wait (max_queue). Try again shortly.`,
      );
    }
    this.#openCalls.set(name, open + 1);
    return () => {
      const left = (this.#openCalls.get(name) ?? 1) - 1;
      if (left === 0) this.#openCalls.delete(name);
      else this.#openCalls.set(name, left);
    };
  }
}

/** Names the calls that may follow one another to the same worker. Fresh calls are better spread over all. */
function claimKeyOf(call: Call, lane: Lane): string | undefined {
  const conversation = conversationOf(call);
  if (conversation) return `${fingerprint(call.server)} ${conversation.id}`;
  return call.server.isolation === "shared" ? lane.name : undefined;
}
