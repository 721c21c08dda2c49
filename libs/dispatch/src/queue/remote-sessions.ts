import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, objectOf, onAbort } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import type { MessageBus, Store } from "@toolyard/store";
import { EndpointGone, RpcBus, type RpcContext, type RpcEndpoint } from "@toolyard/store";
import {
  type Call,
  conversationIdOf,
  type Subscriber,
  type Subscription,
  type Upstreams,
  type Usage,
} from "@toolyard/upstream";
import { beforeSending, type DurableCallOptions, lostInCall } from "../dispatcher.ts";
import { serveLine } from "./line-desk.ts";
import { Lines } from "./lines.ts";
import { Placement } from "./placement.ts";
import { RECONNECT_MS } from "./wire.ts";

const RELEASES = "remote-sessions:released";
const RETRY_MS = 100;

type Visit = { line: string } & ({ call: Call } | { subscription: Subscription });

export interface RemoteSessionsOptions {
  store: Store;
  /** Sealed with a key that workers do not have, since an HTTP server's entry and calls are no business of theirs. */
  gatewayMail: MessageBus;
  /** Aborts when this gateway starts to stop, and takes no more calls from the others. */
  stopping: AbortSignal;
  /** Counts another gateway's call among those that shutdown waits for. Returns the function that ends it. */
  trackGuest(call: Pick<AbortController, "abort">): () => void;
}

/** Keeps each connection that a caller has to an HTTP server on one gateway, to which the others pass its calls. */
export class RemoteSessions {
  readonly #options: RemoteSessionsOptions;
  readonly #local: Upstreams;
  readonly #board: RpcBus;
  readonly #lines: Lines;
  readonly #desk: RpcEndpoint;

  private constructor(options: RemoteSessionsOptions, local: Upstreams, board: RpcBus) {
    this.#options = options;
    this.#local = local;
    this.#board = board;
    this.#lines = new Lines(board);
    this.#desk = board.serve<Visit>((visit, exchange) => this.#host(visit, exchange));
    onAbort(options.stopping, this.#desk.close);
  }

  static async open(options: RemoteSessionsOptions, local: Upstreams): Promise<RemoteSessions> {
    await options.gatewayMail.listen(RELEASES, (name) =>
      local.release(String(name), conversationIdOf(String(name))),
    );
    return new RemoteSessions(options, local, await RpcBus.open(options.gatewayMail, "remote-sessions:"));
  }

  async call(call: Call, line: CallerChannel, durable?: DurableCallOptions): Promise<JsonObject> {
    await durable?.onStart();
    const lineDesk = serveLine(this.#board, line, { call, line });
    const result = this.#reach(
      call,
      (placed) => ({ call: placed, line: lineDesk.address }),
      (placed) => this.#local.call(placed, line),
      line.signal,
    );
    return objectOf(await result.finally(lineDesk.close));
  }

  async subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    const lineDesk = serveLine(this.#board, subscriber);
    await this.#reach(
      subscription,
      (placed) => ({ subscription: placed, line: lineDesk.address }),
      (placed) => this.#local.subscribe(placed, subscriber),
      subscriber.signal,
    ).finally(lineDesk.close);
    throw new Failure("unavailable", `Server "${subscription.server.name}" ended a subscription.`);
  }

  async release(name: string): Promise<void> {
    await this.#options.gatewayMail.send(RELEASES, name);
  }

  close(): void {
    this.#board.close();
  }

  async #reach<Work extends Usage>(
    work: Work,
    visitOf: (placed: Work) => Visit,
    here: (placed: Work) => Promise<unknown>,
    signal: AbortSignal,
  ): Promise<unknown> {
    const placement = new Placement(this.#options.store, work);
    const stopKeeping = placement.keep();
    let giveUpAt: number | undefined;
    try {
      for (;;) {
        const holder = (await placement.holder()) ?? (await placement.give(this.#desk.address));
        if (!holder) continue;
        const placed = { ...work, placementId: holder.placementId };
        if (holder.address === this.#desk.address) return await here(placed);
        try {
          return await this.#board.request(holder.address, visitOf(placed), { signal });
        } catch (error) {
          if (!(error instanceof EndpointGone)) throw error;
          if (error.mayHaveArrived) throw lostInCall("gateway", work.server.name);
        }
        giveUpAt ??= Date.now() + RECONNECT_MS;
        if (Date.now() > giveUpAt) await placement.lose(holder, "gateway");
        else await sleep(RETRY_MS);
      }
    } catch (error) {
      throw beforeSending(error);
    } finally {
      stopKeeping();
    }
  }

  #host(visit: Visit, { signal }: RpcContext): Promise<unknown> {
    if ("subscription" in visit)
      return this.#local.subscribe(visit.subscription, this.#lines.to(visit.line, signal));
    const controller = new AbortController();
    onAbort(signal, () => controller.abort(signal.reason));
    const ended = this.#options.trackGuest(controller);
    return this.#local.call(visit.call, this.#lines.to(visit.line, controller.signal)).finally(ended);
  }
}
