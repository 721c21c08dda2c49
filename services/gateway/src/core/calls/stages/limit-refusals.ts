import { isFailure, messageOf, RateLimited } from "@toolyard/base";
import { type Call, isJobRun } from "../call.ts";
import { failed, type Outcome } from "../outcome.ts";
import type { RateLimiter } from "../rate-limiter.ts";
import { REFUSAL_BURST, type RefusalLimiter } from "../refusal-limiter.ts";
import { afterwards, type Stage } from "../stage.ts";

/** Counts refused calls against their limit. One that names nothing known also counts against the rate limit. */
export function limitRefusals(refusals: RefusalLimiter, limiter: RateLimiter): Stage {
  async function onRefusal(call: Call, error: unknown): Promise<Outcome> {
    const { principal, view, target } = call;
    call.isUnlogged = !refusals.mayLog(principal);
    if (target) return failed(error);
    const limit = `You are past the limit of ${REFUSAL_BURST} refused requests, and one more each second.`;
    if (call.isUnlogged) return failed(new RateLimited(`${limit} This one: ${messageOf(error)}`, 1));
    return failed((await limiter.check(principal, view).catch(() => undefined)) ?? error);
  }

  return (call, next) =>
    afterwards(next(call), (outcome) => {
      if (!("error" in outcome) || isJobRun(call)) return outcome;
      return isRefusal(call, outcome.error) ? onRefusal(call, outcome.error) : outcome;
    });
}

/** An outage is not the caller's doing, and a call that its server saw is always logged. */
function isRefusal({ deadline, target }: Call, error: unknown): boolean {
  if (isFailure(error, "unavailable") || (target?.run && isFailure(error, "cancelled", "interrupted")))
    return false;
  // A call gets its deadline when it has been admitted, and is about to be sent.
  return !deadline || isFailure(error, "overloaded");
}
