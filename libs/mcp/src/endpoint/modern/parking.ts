import type { JsonObject } from "@toolyard/base";
import { type Deferred, deferred, Failure, onAbort, unlessAborted } from "@toolyard/base";
import { EndpointGone, type RpcBus, type RpcContext, type RpcEndpoint } from "@toolyard/store";
import type { Notification } from "../../messages.ts";
import type { Round } from "../../questions.ts";
import type { RequestStates } from "./request-state.ts";

/** How long the outcome of a call that ended while parked waits for the client's retry. */
const OUTCOME_KEPT_MS = 60_000;
const MAX_HELD_NOTIFICATIONS = 100;

/** One HTTP request's share of a call: from the start or a retry, to a result or the next question. */
interface Leg {
  notify(notification: Notification): void;
  end: Deferred<JsonObject>;
}

interface Retry {
  turn: number;
  answers: JsonObject;
}

/**
 * A call of a modern client. When a question comes up, the request in hand is answered with
 * `input_required` and the call is parked here, still running, until the retry brings the answer.
 */
export class ParkableCall {
  readonly controller = new AbortController();
  readonly #switchboard: RpcBus;
  readonly #states: RequestStates;
  readonly #held: Notification[] = [];
  #leg: Leg | undefined;
  #desk: RpcEndpoint | undefined;
  #turn = 0;
  #answers: Deferred<JsonObject> | undefined;
  #asking: Promise<unknown> | undefined;
  #outcome: Promise<JsonObject> | undefined;

  constructor(switchboard: RpcBus, states: RequestStates) {
    this.#switchboard = switchboard;
    this.#states = states;
  }

  /** Resolves with the result of the first leg. */
  start(notify: Leg["notify"], work: () => Promise<JsonObject>): Promise<JsonObject> {
    const end = deferred<JsonObject>();
    this.#leg = { notify, end };
    const outcome = work();
    const settle = (): void => this.#settle(outcome);
    outcome.then(settle, settle);
    return end.promise;
  }

  notify(notification: Notification): void {
    if (this.#leg) this.#leg.notify(notification);
    else if (this.#held.length < MAX_HELD_NOTIFICATIONS) this.#held.push(notification);
  }

  ask(round: Round, signal: AbortSignal): Promise<JsonObject> {
    // A client holds one round at a time, so later questions wait their turn.
    const park = (): Promise<JsonObject> => (signal.aborted ? Promise.resolve({}) : this.#park(round));
    const asking = (this.#asking ?? Promise.resolve()).then(park);
    this.#asking = asking;
    return unlessAborted(asking, signal);
  }

  #park(round: Round): Promise<JsonObject> {
    this.#desk ??= this.#switchboard.serve<Retry>((retry, exchange) => this.#resume(retry, exchange));
    const requestState = this.#states.mint({ parked: this.#desk.address, turn: ++this.#turn });
    this.#answers = deferred();
    this.#leg?.end.resolve({ ...round, resultType: "input_required", requestState });
    this.#leg = undefined;
    return this.#answers.promise;
  }

  async #resume({ turn, answers }: Retry, { signal, emit }: RpcContext): Promise<JsonObject> {
    if (turn !== this.#turn || this.#leg)
      throw new Failure("invalid", "That question has already been answered.");
    for (const notification of this.#held.splice(0)) emit(notification);
    if (this.#outcome) {
      this.#desk?.close();
      return this.#outcome;
    }
    const end = deferred<JsonObject>();
    this.#leg = { notify: emit, end };
    this.#answers?.resolve(answers);
    const forget = onAbort(signal, () => this.controller.abort(signal.reason));
    return end.promise.finally(forget);
  }

  #settle(outcome: Promise<JsonObject>): void {
    if (this.#leg) {
      this.#desk?.close();
      outcome.then(this.#leg.end.resolve, this.#leg.end.reject);
      return;
    }
    this.#outcome = outcome;
    setTimeout(() => this.#desk?.close(), OUTCOME_KEPT_MS).unref();
  }
}

/** Brings a retry's answers to its parked call, on any replica, and follows the call's next leg. */
export async function resumeCall(
  switchboard: RpcBus,
  state: { parked: string; turn: number },
  answers: JsonObject,
  line: { signal: AbortSignal; notify(notification: Notification): void },
): Promise<JsonObject> {
  const retry: Retry = { turn: state.turn, answers };
  try {
    return await switchboard.request(state.parked, retry, { signal: line.signal, onEvent: line.notify });
  } catch (error) {
    if (!(error instanceof EndpointGone)) throw error;
    throw new Failure(
      "outcome_unknown",
      "The call that asked this question is over: it was answered, it timed out, or Toolyard restarted. Its outcome is unknown, and it was not run again.",
    );
  }
}
