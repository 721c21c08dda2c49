import { upToEntries } from "@toolyard/base";
import type { CallRequest, ReservationMessage, Ticket, WorkQueue, WorkRequest } from "@toolyard/dispatch";
import { RequestDeclined, type RpcBus, type RpcContext } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { Capacity } from "./capacity.ts";
import type { WorkRunner } from "./work-runner.ts";

/** A gateway sends the work as soon as it has a reservation. If it is slower than this, it must ask again. */
const WORK_TIMEOUT_MS = 3000;

interface ReservationsOptions {
  rpc: RpcBus;
  capacity: Capacity;
  runner: WorkRunner;
  /** This worker's RPC address. */
  worker: string;
}

/** Answers each ticket: reserves a slot, tells the ticket's gateway, and runs the work that it sends. */
export class Reservations {
  readonly #options: ReservationsOptions;
  /** By address, the function that cancels each reservation that is waiting for its work. */
  readonly #waiting = new Map<string, () => void>();
  readonly #neverUsed = new LRUCache<string, true>(upToEntries(10_000));
  readonly #unresponsiveGateways = new LRUCache<string, true>({ max: 1000, ttl: WORK_TIMEOUT_MS });
  readonly #inFlight = new Set<Promise<void>>();

  constructor(options: ReservationsOptions) {
    this.#options = options;
  }

  /** Resolves once a slot is reserved. `released` resolves when the gateway has finished with it. */
  async reserve(
    ticket: Ticket,
    queue: WorkQueue,
    signal?: AbortSignal,
  ): Promise<{ released: Promise<void> }> {
    const { rpc, capacity, worker } = this.#options;
    let reservedSlot: (() => void) | undefined = await capacity.acquire(queue, signal);
    const { address, close } = rpc.serve<WorkRequest>(
      (work, context) => {
        close();
        const done = this.#run(work, context, address, takeReservedSlot());
        // A durable call is acknowledged at once, and its outcome goes to the store.
        return work.type === "detach" ? Promise.resolve() : done;
      },
      () => clearTimeout(timeout),
    );
    const timeout: NodeJS.Timeout = setTimeout(() => {
      this.#unresponsiveGateways.set(gatewayOf(ticket), true);
      cancel();
    }, WORK_TIMEOUT_MS);
    const takeReservedSlot = (): (() => void) | undefined => {
      const releaseSlot = reservedSlot;
      reservedSlot = undefined;
      clearTimeout(timeout);
      this.#waiting.delete(address);
      return releaseSlot;
    };
    const cancel = (): void => {
      close();
      if (reservedSlot) this.#neverUsed.set(address, true);
      takeReservedSlot()?.();
    };
    this.#waiting.set(address, cancel);

    // The gateway replies only when it has the work's outcome, or will not send the work.
    const message: ReservationMessage = { worker, desk: address };
    const released = rpc.request(ticket.claimAt, message).then(cancel, cancel);
    this.#track(released);
    return { released };
  }

  /** Runs a call that came with no ticket if there is a slot for it now, and otherwise declines it. */
  runUnreserved(work: CallRequest, queue: WorkQueue, context: RpcContext): Promise<unknown> {
    const { capacity, worker } = this.#options;
    // A worker that is stopping must stay until the gateway has fetched a large result.
    this.#track(new Promise((resolve) => (context.onReplied = resolve)));
    return this.#run(work, context, worker, capacity.tryAcquire(queue));
  }

  /** Each ticket of a frozen gateway would waste a slot. A live gateway queues a skipped ticket again. */
  isGatewayUnresponsive(ticket: Ticket): boolean {
    return this.#unresponsiveGateways.has(gatewayOf(ticket));
  }

  /** Cancels the reservation if it is still waiting, and returns whether it never received any work. */
  cancelIfUnused(address: string): boolean {
    this.#waiting.get(address)?.();
    return this.#neverUsed.has(address);
  }

  async idle(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  #run(
    work: WorkRequest,
    context: RpcContext,
    address: string,
    releaseSlot: (() => void) | undefined,
  ): Promise<unknown> {
    if (!releaseSlot) throw new RequestDeclined();
    if (work.type === "call") context.owner = work.call.person;
    const done = this.#options.runner.run(work, context.signal, address);
    this.#track(done.then(releaseSlot, releaseSlot));
    return done;
  }

  #track(work: Promise<void>): void {
    this.#inFlight.add(work);
    void work.then(() => this.#inFlight.delete(work));
  }
}

function gatewayOf({ claimAt }: Ticket): string {
  return claimAt.slice(0, claimAt.indexOf("."));
}
