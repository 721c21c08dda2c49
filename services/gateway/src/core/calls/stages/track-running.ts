import type { RunningCalls } from "../running-calls.ts";
import type { Stage } from "../stage.ts";

/** Lets a shutdown wait for the call, and interrupt it when the drain period is over. */
export function trackRunning(running: RunningCalls): Stage {
  return async (call, next) => {
    const remove = running.add(call.caller);
    const outcome = await next(call);
    remove();
    return outcome;
  };
}
