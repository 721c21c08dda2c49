import { setTimeout as sleep } from "node:timers/promises";
import {
  backoffMs,
  deferred,
  Failure,
  isFailure,
  type JsonObject,
  messageOf,
  onAbort,
  RpcError,
  retryAfterOf,
  settlesWithin,
  stringOf,
} from "@toolyard/base";
import { type CallerChannel, ErrorCode } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { CallListener } from "../client/open-questions.ts";
import { relatedTaskOf, type TaskRoute, withoutRelatedTask, withRelatedTask } from "../client/task-routes.ts";
import { unreadableReply } from "../transport/transport.ts";
import { rethrowAsStarted } from "./started.ts";
import { TaskProgress } from "./task-progress.ts";

/** Polls renew a call's deadline, so the longest interval is well within the default timeout. */
const POLL_MS = { min: 250, default: 1000, max: 20_000 };
const REQUEST_TIMEOUT_MS = 30_000;
/** How long a request about a task is tried again, from its first failure. */
const RETRY_MS = 60_000;
const CANCEL_TIMEOUT_MS = 1000;
const FINAL_STATUSES = ["completed", "failed", "cancelled"];
/** The same request would get these errors again. */
const PERMANENT_CODES: number[] = [
  ErrorCode.invalidRequest,
  ErrorCode.invalidParams,
  ErrorCode.methodNotFound,
  ErrorCode.missingCapability,
];

/** The task that a server may make of one call, as far as the two eras agree on tasks. */
export class ServerTask {
  /** Stands in for the call's own listener, from the first request on. */
  readonly listener: CallListener;
  readonly #connection: Connection;
  readonly #call: Call;
  readonly #caller: CallerChannel;
  readonly #progress: TaskProgress;
  readonly #stop = new AbortController();
  readonly #ended = deferred<boolean>();
  #params: JsonObject | undefined;
  #status = "";
  #statusMessage = "";
  #pollMs = POLL_MS.default;

  constructor(connection: Connection, call: Call, caller: CallerChannel, listener: CallListener) {
    this.#connection = connection;
    this.#call = call;
    this.#caller = caller;
    this.#progress = new TaskProgress(call, caller);
    this.listener = {
      notify: ({ method, params }) => {
        const own = params && withoutRelatedTask(params);
        if (method === "notifications/progress") this.#progress.forward(own ?? {});
        else listener.notify({ method, params: own });
      },
      answer: async ({ method, params }, withdrawn) => {
        const taskId = relatedTaskOf(params);
        // A question can overtake the response that names its task.
        if (taskId !== undefined) this.#progress.announce();
        const own = params && withoutRelatedTask(params);
        const answer = await listener.answer({ method, params: own }, withdrawn);
        return taskId === undefined ? answer : withRelatedTask(answer, taskId);
      },
    };
  }

  /** Aborts when the call ends, however it does. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get exists(): boolean {
    return this.#params !== undefined;
  }

  get status(): string {
    return this.#status;
  }

  get isFinal(): boolean {
    return FINAL_STATUSES.includes(this.#status);
  }

  /** Takes the task's first state. `shared` has any params that each request about the task must carry. */
  begin(state: JsonObject, shared: JsonObject = {}): TaskRoute {
    const { taskId } = state;
    if (typeof taskId !== "string") throw unreadableReply(this.#call.server.name, "its task has no id");
    this.#params = { ...shared, taskId };
    this.#progress.announce();
    this.observe(state);
    const onStatus = (next: JsonObject): void => this.observe(next);
    return { taskId, listener: this.listener, onStatus, ended: this.#ended.promise };
  }

  /** Runs `collect` until the call ends. If that leaves the task running, the server is told to cancel it. */
  async follow(collect: () => Promise<JsonObject>): Promise<JsonObject> {
    const { signal } = this.#caller;
    const removeAbortListener = onAbort(signal, () => this.#stop.abort(signal.reason));
    try {
      const result = await collect();
      this.#status = "completed";
      return withoutRelatedTask(result);
    } catch (error) {
      return rethrowAsStarted(this.signal.aborted ? this.signal.reason : error);
    } finally {
      removeAbortListener();
      this.fail(new Failure("cancelled", "The call has ended."));
      this.#ended.resolve(!this.isFinal);
      // The lease ends with the call, and may take the connection with it.
      if (!this.isFinal) await this.#cancel();
    }
  }

  /** Ends the call with this error. */
  fail(error: unknown): void {
    this.#stop.abort(error);
  }

  observe(state: JsonObject): void {
    // A slow poll can arrive after the notification of the task's end.
    if (this.isFinal || this.signal.aborted) return;
    this.#status = stringOf(state.status);
    this.#statusMessage = stringOf(state.statusMessage);
    const interval = state.pollIntervalMs ?? state.pollInterval;
    if (typeof interval === "number") this.#pollMs = interval;
    this.#progress.report(this.#statusMessage, this.#status === "working");
  }

  pause(): Promise<void> {
    const ms = Math.min(Math.max(this.#pollMs, POLL_MS.min), POLL_MS.max);
    return sleep(ms, undefined, { signal: this.signal });
  }

  async poll(): Promise<JsonObject> {
    const state = await this.request("tasks/get");
    if (typeof state.status !== "string")
      throw unreadableReply(this.#call.server.name, "its task has no status");
    this.observe(state);
    return state;
  }

  /** Sends a request once, and waits for as long as the call lasts. Its stream may carry the task's messages. */
  openRequest(method: string): Promise<JsonObject> {
    return this.#connection.request(
      method,
      { ...this.#params },
      { signal: this.signal, listener: this.listener },
    );
  }

  /** Sends a request that is safe to repeat. An error for which `isOutcome` holds is thrown as it is. */
  async request(
    method: string,
    params: JsonObject = {},
    isOutcome?: (error: unknown) => boolean,
  ): Promise<JsonObject> {
    let givesUpAt: number | undefined;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#send(method, params, REQUEST_TIMEOUT_MS, this.signal);
      } catch (error) {
        if (this.signal.aborted || isOutcome?.(error)) throw error;
        givesUpAt ??= Date.now() + RETRY_MS;
        const waitMs = backoffMs(failures, retryAfterOf(error));
        if (!this.#isTransient(error) || Date.now() + waitMs > givesUpAt) throw this.#lost(method, error);
        await sleep(waitMs, undefined, { signal: this.signal });
      }
    }
  }

  /** The error for a task that ended with neither a result nor an error of its own. */
  endedEarly(): Failure {
    const what = this.#status === "cancelled" ? "cancelled" : "failed";
    const reason = this.#statusMessage && ` It said: ${this.#statusMessage}`;
    return new Failure(
      "outcome_unknown",
      `Server "${this.#call.server.name}" reports this call's task as ${what}. The call may have had an effect, and was not sent again.${reason}`,
    );
  }

  async #send(method: string, params: JsonObject, ms: number, stop?: AbortSignal): Promise<JsonObject> {
    const request = new AbortController();
    const removeAbortListener = stop && onAbort(stop, () => request.abort(stop.reason));
    const sending = this.#connection.request(
      method,
      { ...this.#params, ...params },
      { signal: request.signal },
    );
    if (!(await settlesWithin(sending, ms)))
      request.abort(new Failure("timeout", `No answer came within ${ms / 1000} s.`));
    removeAbortListener?.();
    return sending;
  }

  async #cancel(): Promise<void> {
    // The call's own error says more than a failure to cancel would.
    await this.#send("tasks/cancel", {}, CANCEL_TIMEOUT_MS).catch(() => {});
  }

  #isTransient(error: unknown): boolean {
    if (!this.#connection.isOpen) return false;
    if (retryAfterOf(error) !== undefined) return true;
    if (error instanceof RpcError) return !PERMANENT_CODES.includes(error.error.code);
    return isFailure(error, "unavailable", "outcome_unknown", "timeout", "overloaded", "rate_limited");
  }

  #lost(method: string, cause: unknown): Failure {
    return new Failure(
      "outcome_unknown",
      `Server "${this.#call.server.name}" began this call as a task, which was then lost. The call may have had an effect, and was not sent again. ${method} failed: ${messageOf(cause)}`,
    );
  }
}
