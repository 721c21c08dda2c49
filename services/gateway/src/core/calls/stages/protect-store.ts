import { Failure, RateLimited } from "@toolyard/base";
import { MAX_FULLNESS, type Store } from "@toolyard/store";
import { isAdmin } from "../../identity/principal.ts";
import { type Call, isJobRun } from "../call.ts";
import { failed, type Outcome } from "../outcome.ts";
import type { RateLimiter } from "../rate-limiter.ts";
import type { RunCall, Stage } from "../stage.ts";

const CHECK_MS = 1000;
const CALLS_A_MINUTE = 600;

/** Every call adds to the audit log. As the store fills, this slows calls, and then stops them while admins can still act. */
export function protectStore(store: Store, limiter: RateLimiter): Stage {
  let fullness = 0;
  let checkedAt = 0;

  async function check(): Promise<void> {
    checkedAt = Date.now();
    // The store reports its own outages.
    const space = await store.space().catch(() => undefined);
    if (space) fullness = space.usedBytes / space.limitBytes;
  }

  async function ration(call: Call, next: RunCall): Promise<Outcome> {
    const full = (kind: keyof typeof MAX_FULLNESS): string =>
      `The store is over ${MAX_FULLNESS[kind] * 100}% full`;
    if (fullness > MAX_FULLNESS.calls) {
      const message = `${full("calls")}, which is the limit for calls. Nothing was run. An admin must make room.`;
      return failed(new Failure("overloaded", message));
    }
    if ((await limiter.add(`rate:${call.principal.person}`, 60_000)) <= CALLS_A_MINUTE) return next(call);
    const message = `${full("unlimitedCalls")}, so each person has a limit of ${CALLS_A_MINUTE} calls a minute. Nothing was run.`;
    return failed(new RateLimited(message, 60));
  }

  return (call, next) => {
    if (Date.now() - checkedAt > CHECK_MS) void check();
    const isFree = fullness <= MAX_FULLNESS.unlimitedCalls || isJobRun(call) || isAdmin(call.principal);
    return isFree ? next(call) : ration(call, next);
  };
}
