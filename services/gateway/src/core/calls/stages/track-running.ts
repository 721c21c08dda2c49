import type { RunningCalls } from "../running-calls.ts";
import { afterwards, type Stage } from "../stage.ts";

/** Lets a shutdown wait for the call, and interrupt it when the drain period is over. */
export function trackRunning(running: RunningCalls): Stage {
  return (call, next) => {
    const remove = running.add(call.caller);
    return afterwards(next(call), (outcome) => {
      remove();
      return outcome;
    });
  };
}
