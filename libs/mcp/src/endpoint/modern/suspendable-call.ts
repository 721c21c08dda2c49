import {
  type Allocation,
  type Deferred,
  deferred,
  Failure,
  type JsonObject,
  onAbort,
  unlessAborted,
} from "@toolyard/base";
import { EndpointGone, type RpcBus, type RpcContext, type RpcEndpoint } from "@toolyard/store";
import type { Notification } from "../../messages.ts";
import type { QuestionBatch } from "../../questions.ts";
import type { CallerChannel } from "../../service.ts";
import type { RequestStateCodec } from "./request-state.ts";

/** How long the outcome of a call that ended while suspended is kept for the client's retry. */
const OUTCOME_TTL_MS = 60_000;
const MAX_BUFFERED_NOTIFICATIONS = 100;

/** The HTTP request that is now waiting on the call, for its result or its next question. */
interface OpenRequest {
  notify(notification: Notification): void;
  end: Deferred<JsonObject>;
}

interface Retry {
  turn: number;
  answers: JsonObject;
}

/**
 * A modern client's call. When the server asks a question, the open HTTP request is answered with
 * `input_required`. The call keeps running here, suspended, until the client's retry brings the answer.
 */
export class SuspendableCall {
  readonly controller = new AbortController();
  readonly #rpc: RpcBus;
  readonly #stateCodec: RequestStateCodec;
  readonly #memory: Allocation;
  readonly #buffered: Notification[] = [];
  #openRequest: OpenRequest | undefined;
  #rpcEndpoint: RpcEndpoint | undefined;
  #turn = 0;
  #answers: Deferred<JsonObject> | undefined;
  #lastQuestion: Promise<unknown> | undefined;
  #outcome: Promise<JsonObject> | undefined;

  constructor(rpc: RpcBus, stateCodec: RequestStateCodec, memory: Allocation) {
    this.#memory = memory;
    this.#rpc = rpc;
    this.#stateCodec = stateCodec;
  }

  /** Resolves with the reply to the first HTTP request. */
  start(notify: OpenRequest["notify"], work: () => Promise<JsonObject>): Promise<JsonObject> {
    const end = deferred<JsonObject>();
    this.#openRequest = { notify, end };
    const outcome = work();
    const settle = (): void => this.#settle(outcome);
    outcome.then(settle, settle);
    return end.promise;
  }

  notify(notification: Notification): void {
    if (this.#openRequest) this.#openRequest.notify(notification);
    else if (this.#buffered.length < MAX_BUFFERED_NOTIFICATIONS) this.#buffered.push(notification);
  }

  ask(round: QuestionBatch, signal: AbortSignal): Promise<JsonObject> {
    // A client answers one round at a time, so later questions are queued.
    const suspend = (): Promise<JsonObject> => (signal.aborted ? Promise.resolve({}) : this.#suspend(round));
    const lastQuestion = (this.#lastQuestion ?? Promise.resolve()).then(suspend);
    this.#lastQuestion = lastQuestion;
    return unlessAborted(lastQuestion, signal);
  }

  #suspend(round: QuestionBatch): Promise<JsonObject> {
    // The call outlives its HTTP request, and its arguments with it.
    if (!this.#rpcEndpoint) this.#memory.retain();
    this.#rpcEndpoint ??= this.#rpc.serve<Retry>((retry, exchange) => this.#resume(retry, exchange));
    const requestState = this.#stateCodec.seal({ parked: this.#rpcEndpoint.address, turn: ++this.#turn });
    this.#answers = deferred();
    this.#openRequest?.end.resolve({ ...round, resultType: "input_required", requestState });
    this.#openRequest = undefined;
    return this.#answers.promise;
  }

  async #resume({ turn, answers }: Retry, { signal, emit }: RpcContext): Promise<JsonObject> {
    if (turn !== this.#turn || this.#openRequest)
      throw new Failure("invalid", "That question has already been answered.");
    for (const notification of this.#buffered.splice(0)) emit(notification);
    const outcome = this.#outcome;
    if (outcome) {
      this.#close();
      return outcome;
    }
    const end = deferred<JsonObject>();
    this.#openRequest = { notify: emit, end };
    this.#answers?.resolve(answers);
    const stopListening = onAbort(signal, () => this.controller.abort(signal.reason));
    return end.promise.finally(stopListening);
  }

  #settle(outcome: Promise<JsonObject>): void {
    if (this.#openRequest) {
      this.#close();
      outcome.then(this.#openRequest.end.resolve, this.#openRequest.end.reject);
      return;
    }
    this.#outcome = outcome;
    setTimeout(() => this.#close(), OUTCOME_TTL_MS).unref();
  }

  #close(): void {
    if (!this.#rpcEndpoint) return;
    this.#rpcEndpoint.close();
    this.#rpcEndpoint = undefined;
    this.#outcome = undefined;
    this.#memory.release();
  }
}

/** Delivers a retry's answers to the suspended call, on any replica, and waits for its next reply. */
export async function resumeCall(
  rpc: RpcBus,
  state: { parked: string; turn: number },
  answers: JsonObject,
  { signal, notify }: Pick<CallerChannel, "signal" | "notify">,
): Promise<JsonObject> {
  const retry: Retry = { turn: state.turn, answers };
  try {
    return await rpc.request(state.parked, retry, { signal, onEvent: notify });
  } catch (error) {
    if (!(error instanceof EndpointGone)) throw error;
    throw new Failure(
      "outcome_unknown",
      "The call that asked this question is over: it was answered, it timed out, or Toolyard restarted. Its outcome is unknown, and it was not run again.",
    );
  }
}
