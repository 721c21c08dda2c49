import { isJobRun, SUBSCRIBE } from "../call.ts";
import { failed } from "../outcome.ts";
import type { RateLimiter } from "../rate-limiter.ts";
import type { Stage } from "../stage.ts";

/** Refuses a call that is over a profile's rate limit. A job counts once, and a subscription never. */
export function rateLimit(limiter: RateLimiter): Stage {
  return (call, next) => {
    const { principal, view, method } = call;
    if (isJobRun(call) || method === SUBSCRIBE || !view.profiles.some((profile) => profile.rate_limit))
      return next(call);
    return limiter.check(principal, view).then((refusal) => (refusal ? failed(refusal) : next(call)));
  };
}
