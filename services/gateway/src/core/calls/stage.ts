import type { Call } from "./call.ts";
import { failed, type Outcome } from "./outcome.ts";

/** Runs a call through the pipeline, or through the rest of it. It never rejects. */
export type RunCall = (call: Call) => Promise<Outcome>;

/** One step of the pipeline. It passes the call on with `next`, or ends it by returning an outcome of its own. */
export type Stage = (call: Call, next: RunCall) => Outcome | Promise<Outcome>;

/** Marks a promise that cannot reject. */
const IS_GUARDED = Symbol();

type MaybeGuarded = Promise<Outcome> & { [IS_GUARDED]?: true };

/** Joins stages into one function. An error that a stage throws becomes the outcome that earlier stages see. */
export function composeStages(stages: Stage[]): RunCall {
  const end: RunCall = async () => failed(new Error("No stage ended the call."));
  return stages.reduceRight<RunCall>(
    (next, stage) => (call) => {
      try {
        // Most stages return the very promise that `next` gave them, and so cost no promise of their own.
        const outcome: MaybeGuarded = Promise.resolve(stage(call, next));
        return outcome[IS_GUARDED] ? outcome : guarded(outcome.catch(failed));
      } catch (error) {
        return Promise.resolve(failed(error));
      }
    },
    end,
  );
}

/** For a stage that acts on the outcome. It does what `await next(call)` would, with one promise in place of three. */
export function afterwards(
  running: Promise<Outcome>,
  finish: (outcome: Outcome) => Outcome | Promise<Outcome>,
): Promise<Outcome> {
  return guarded(
    running.then((outcome) => {
      try {
        const finished = finish(outcome);
        return finished instanceof Promise ? finished.catch(failed) : finished;
      } catch (error) {
        return failed(error);
      }
    }),
  );
}

function guarded(outcome: MaybeGuarded): Promise<Outcome> {
  outcome[IS_GUARDED] = true;
  return outcome;
}
