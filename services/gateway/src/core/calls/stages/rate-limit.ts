import { isJobRun, SUBSCRIBE } from "../call.ts";
import { failed } from "../outcome.ts";
import type { RateLimiter } from "../rate-limiter.ts";
import type { Stage } from "../stage.ts";

/** Refuses a call that is over a profile's rate limit. A job counts once, and a subscription never. */
export function rateLimit(limiter: RateLimiter): Stage {
  return async (call, next) => {
    const isCounted = !isJobRun(call) && call.method !== SUBSCRIBE;
    const refusal = isCounted && (await limiter.check(call.principal, call.view));
    return refusal ? failed(refusal) : next(call);
  };
}
