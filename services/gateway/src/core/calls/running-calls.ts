import { Failure, InFlight } from "@toolyard/base";
import type { Caller } from "@toolyard/mcp";

/** The calls in this process, so that shutdown can wait for them and then end the rest. */
export class RunningCalls {
  readonly #callers = new InFlight<Pick<Caller, "abort">>();

  get count(): number {
    return this.#callers.size;
  }

  /** Returns the function to call when the call has ended. */
  add(caller: Pick<Caller, "abort">): () => void {
    return this.#callers.add(caller);
  }

  interrupt(): void {
    const message =
      "Toolyard stopped before the call ended. Its outcome is unknown, and it was not run again.";
    for (const caller of this.#callers) caller.abort(new Failure("interrupted", message));
  }
}
