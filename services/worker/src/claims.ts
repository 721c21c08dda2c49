import type { Claim, Lane, Ticket, Work } from "@toolyard/dispatch";
import { RequestDeclined, type RpcBus, type RpcContext } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { Capacity } from "./capacity.ts";

/** A gateway sends the work as soon as it is claimed. One that is slower than this asks again. */
const PATIENCE_MS = 3000;

/** Work in hand: the reply to its gateway, and when it is over, which can be later. */
export interface Running {
  reply: Promise<unknown>;
  over: Promise<unknown>;
}

/** `desk` names the claim. */
export type Run = (work: Work, exchange: RpcContext, desk: string) => Running;

/** Turns tickets into work: takes a place, claims the work from its gateway, and runs what comes. */
export class Claims {
  readonly #board: RpcBus;
  readonly #capacity: Capacity;
  readonly #worker: string;
  readonly #run: Run;
  /** The claims that await their work, each with the function that gives it up. */
  readonly #open = new Map<string, () => void>();
  readonly #unused = new LRUCache<string, true>({ max: 10_000 });
  /** The gateways that have just left a claim unanswered. */
  readonly #silent = new LRUCache<string, true>({ max: 1000, ttl: PATIENCE_MS });
  readonly #inHand = new Set<Promise<void>>();

  constructor(board: RpcBus, capacity: Capacity, worker: string, run: Run) {
    this.#board = board;
    this.#capacity = capacity;
    this.#worker = worker;
    this.#run = run;
  }

  /** Resolves once there is room. `settled` resolves when the gateway has no more use for the claim. */
  async take(ticket: Ticket, lane: Lane, signal?: AbortSignal): Promise<{ settled: Promise<void> }> {
    let held: (() => void) | undefined = await this.#capacity.take(lane, signal);
    const desk = this.#board.serve<Work>((work, exchange) => {
      // A gateway that keeps its claim sends further calls, each of which needs a place of its own.
      const free = takeHeld() ?? this.#capacity.takeNow(lane);
      if (!free) throw new RequestDeclined();
      if (work.type !== "call") desk.close();
      const running = this.#run(work, exchange, desk.address);
      this.#track(running.over.then(free, free));
      return running.reply;
    });
    const patience = setTimeout(() => {
      this.#silent.set(gatewayOf(ticket), true);
      giveUp();
    }, PATIENCE_MS);
    const takeHeld = (): (() => void) | undefined => {
      const free = held;
      held = undefined;
      clearTimeout(patience);
      this.#open.delete(desk.address);
      return free;
    };
    const giveUp = (): void => {
      desk.close();
      if (held) this.#unused.set(desk.address, true);
      takeHeld()?.();
    };
    this.#open.set(desk.address, giveUp);

    // The gateway holds its reply back until it has the work's outcome, and will send no more.
    const claim: Claim = { worker: this.#worker, desk: desk.address };
    const settled = this.#board.request(ticket.claimAt, claim).then(giveUp, giveUp);
    this.#track(settled);
    return { settled };
  }

  /** Each ticket of a frozen gateway would hold a place for nothing. One that is alive queues it again. */
  isSilent(ticket: Ticket): boolean {
    return this.#silent.has(gatewayOf(ticket));
  }

  /** Whether the claim never got its work. If it has not yet, it never will. */
  withdraw(desk: string): boolean {
    this.#open.get(desk)?.();
    return this.#unused.has(desk);
  }

  async idle(): Promise<void> {
    while (this.#inHand.size > 0) await Promise.all(this.#inHand);
  }

  #track(work: Promise<void>): void {
    this.#inHand.add(work);
    void work.then(() => this.#inHand.delete(work));
  }
}

function gatewayOf({ claimAt }: Ticket): string {
  return claimAt.slice(0, claimAt.indexOf("."));
}
