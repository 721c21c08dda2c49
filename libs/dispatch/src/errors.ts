import { Failure } from "@toolyard/base";
import { StoreError } from "@toolyard/store";

/** The call did not run and the server is not at fault, so the same call may be made later. */
export class NotRun extends Failure {
  constructor(message: string) {
    super("unavailable", message);
  }
}

/** Use this only on an error from before the call was sent. */
export function notRunIfStoreFailed(error: unknown): unknown {
  return error instanceof StoreError ? new NotRun(`${error.message} Nothing was run.`) : error;
}

/** A worker cannot start the server, for a reason that the gateway's `whyCannotStart` could not know. */
export class CannotStart extends Failure {
  constructor(message: string) {
    super("unavailable", message);
  }
}

export function jobTimeout(ms: number): Failure {
  return new Failure(
    "timeout",
    `The job timed out after ${ms / 1000} s (job_timeout), and was stopped. It may have had an effect.`,
  );
}

export function lostDuringCall(role: "worker" | "gateway", server: string): Failure {
  return new Failure(
    "outcome_unknown",
    `The ${role} that was calling server "${server}" was lost. The outcome of the call is unknown, and it was not sent again.`,
  );
}

/** A job's open questions are part of its record. */
export const MAX_QUESTIONS_BYTES = 256 * 1024;

export function questionsTooLarge(): Failure {
  return new Failure(
    "too_large",
    `A job's open questions and their answers are over the limit of ${MAX_QUESTIONS_BYTES / 1024} KiB.`,
  );
}
