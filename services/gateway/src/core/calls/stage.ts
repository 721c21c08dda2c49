import type { Call } from "./call.ts";
import { failed, type Outcome } from "./outcome.ts";

/** Runs a call through the pipeline, or through the rest of it. It never rejects. */
export type RunCall = (call: Call) => Promise<Outcome>;

/** One step of the pipeline. It passes the call on with `next`, or ends it by returning an outcome of its own. */
export type Stage = (call: Call, next: RunCall) => Outcome | Promise<Outcome>;

/** Joins stages into one function. An error that a stage throws becomes the outcome that earlier stages see. */
export function composeStages(stages: Stage[]): RunCall {
  const end: RunCall = async () => failed(new Error("No stage ended the call."));
  return stages.reduceRight<RunCall>(
    (next, stage) => (call) => {
      try {
        return Promise.resolve(stage(call, next)).catch(failed);
      } catch (error) {
        return Promise.resolve(failed(error));
      }
    },
    end,
  );
}
