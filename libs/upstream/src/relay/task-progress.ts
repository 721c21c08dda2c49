import { type JsonObject, objectOf } from "@toolyard/base";
import { type CallerChannel, SERVER_TASK_PARAM } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";

const METHOD = "notifications/progress";
/** Progress must rise. This step is small, so that the server's own figures stay ahead and keep their meaning. */
const STEP = 1e-6;

/** Merges a task's status and the server's own progress into one rising series. */
export class TaskProgress {
  readonly #call: Call;
  readonly #caller: CallerChannel;
  readonly #token: unknown;
  #progress: number | undefined;
  #total: unknown;
  #message: unknown;
  #statusMessage: string | undefined;
  #isAnnounced = false;

  constructor(call: Call, caller: CallerChannel) {
    this.#call = call;
    this.#caller = caller;
    this.#token = objectOf(call.params._meta).progressToken;
  }

  /** Tells a job, once, that its server has made a task. */
  announce(): void {
    if (!this.#call.isJob || this.#isAnnounced) return;
    this.#isAnnounced = true;
    this.#progress ??= 0;
    const params = { progressToken: this.#token, progress: 0, [SERVER_TASK_PARAM]: true };
    this.#caller.notify({ method: METHOD, params });
  }

  forward(params: JsonObject): void {
    this.#total = params.total;
    this.#message = params.message ?? this.#message;
    this.#send(params);
  }

  /** A working task is reported even with nothing new to say, because progress renews the call's deadline. */
  report(statusMessage: string, isWorking: boolean): void {
    const isNew = statusMessage !== "" && statusMessage !== this.#statusMessage;
    if (isNew) this.#message = statusMessage;
    this.#statusMessage = statusMessage;
    if (this.#token === undefined || !(isNew || isWorking)) return;
    this.#send({ progressToken: this.#token, total: this.#total, message: this.#message });
  }

  #send(params: JsonObject): void {
    const last = this.#progress;
    const given = typeof params.progress === "number" ? params.progress : 0;
    this.#progress = last === undefined || given > last ? given : stepAbove(last);
    this.#caller.notify({ method: METHOD, params: { ...params, progress: this.#progress } });
  }
}

/** Fifteen digits hide the noise of adding fractions. The step grows with the figure, to survive that rounding. */
function stepAbove(progress: number): number {
  return Number((progress + Math.max(STEP, Math.abs(progress) * 1e-12)).toPrecision(15));
}
