import { Failure, isFailure, messageOf } from "@toolyard/base";

/** An earlier request has reached the server, so the call can no longer be said not to have run. */
export function rethrowAsStarted(error: unknown): never {
  if (!isFailure(error, "unavailable", "overloaded", "rate_limited")) throw error;
  throw new Failure("outcome_unknown", `${messageOf(error)} The call had begun, and was not sent again.`);
}
