import { deferred, objectOf, onAbort, unlessAborted } from "@toolyard/base";
import { type CallerChannel, ClientTimeout, Meta } from "@toolyard/mcp";
import type { ApprovalWait, Call } from "../../../core/calls/call.ts";
import type { Outcome } from "../../../core/calls/outcome.ts";
import type { RunCall } from "../../../core/calls/stage.ts";
import type { AdoptedCall } from "../lifecycle/context.ts";

/** A call in the pipeline that can be cut loose from its request, and then reports to a job. */
export class DetachableCall implements AdoptedCall {
  readonly call: Call;
  readonly outcome: Promise<Outcome>;
  /** Resolves when the call should be detached: it waits and its time is up, or its client has timed out. */
  readonly isDue: Promise<void>;
  /** Is called, once the call is detached, when what it waits for has changed. */
  onWaitChange: (() => void) | undefined;
  /** Checks, once the call is detached, that it may still run after an approval. */
  recheck: Call["recheck"];
  readonly #controller = new AbortController();
  /** A script can wait for several approvals at once. */
  readonly #waits: ApprovalWait[] = [];
  #hasWaited = false;
  #isLate = false;
  readonly #stopFollowingRequest: () => void;
  #isDetached = false;
  readonly #job = deferred<CallerChannel>();
  #jobChannel: CallerChannel | undefined;

  constructor(call: Call, next: RunCall, replyAfterMs: number) {
    const { caller } = call;
    const due = deferred();
    this.isDue = due.promise;
    const timer = setTimeout(() => {
      this.#isLate = true;
      if (this.wait) due.resolve();
    }, replyAfterMs);
    this.#stopFollowingRequest = onAbort(caller.signal, () =>
      caller.signal.reason instanceof ClientTimeout && this.#hasWaited
        ? due.resolve()
        : this.abort(caller.signal.reason),
    );
    this.call = {
      ...call,
      caller: {
        ...caller,
        signal: this.#controller.signal,
        abort: (reason) => this.abort(reason),
        notify: (sent) => {
          if (!this.#isDetached) caller.notify(sent);
          // A job's record says what it waits for, so it needs no reminders.
          else if (!objectOf(sent.params?._meta)[Meta.waiting]) this.#jobChannel?.notify(sent);
        },
        ask: async (round, signal) =>
          (this.#isDetached ? await unlessAborted(this.#job.promise, signal) : caller).ask(round, signal),
      },
      recheck: async (server) => this.recheck?.(server),
      onApprovalWait: (wait) => {
        if (wait) this.#waits.push(wait);
        else this.#waits.shift();
        this.#hasWaited = true;
        if (wait && this.#isLate) due.resolve();
        this.onWaitChange?.();
      },
    };
    this.outcome = next(this.call).finally(() => {
      clearTimeout(timer);
      this.#stopFollowingRequest();
    });
  }

  get wait(): ApprovalWait | undefined {
    return this.#waits[0];
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** From now on, the call outlives its request, and so does the memory that is counted for it. */
  detach(): void {
    const { memory } = this.call.caller;
    this.#stopFollowingRequest();
    this.#isDetached = true;
    memory?.retain();
    void this.outcome.then(() => memory?.release());
  }

  attach(channel: CallerChannel): Promise<Outcome> {
    this.#job.resolve(channel);
    this.#jobChannel = channel;
    return this.outcome;
  }
}
