import { isFailure, messageOf, RateLimited } from "@toolyard/base";
import { LRUCache } from "lru-cache";
import type { Audit } from "../../identity/audit.ts";
import type { Principal } from "../../identity/principal.ts";
import { type Call, isJobRun } from "../call.ts";
import { failed, type Outcome } from "../outcome.ts";
import type { RateLimiter } from "../rate-limiter.ts";
import type { Stage } from "../stage.ts";

/** A person may have this many refusals at once, and then one more each second. */
const BURST = 1000;
const REFILL_MS = 1000;
const REPORT_MS = 10_000;

/**
 * Refused calls cost nothing upstream, but each takes room in the audit log. Past a limit, this stage has
 * them counted there instead of listed. A call that names nothing known also counts against the rate limit.
 */
export function limitRefusals(limiter: RateLimiter, audit: Audit): Stage {
  /** By person, the time at which they will have their whole burst again. */
  const refilledAt = new LRUCache<string, number>({ max: 10_000 });
  const unlogged = new Map<string, number>();

  function isWithinLimit({ person }: Principal): boolean {
    const next = Math.max(refilledAt.get(person) ?? 0, Date.now()) + REFILL_MS;
    if (next - Date.now() > BURST * REFILL_MS) return false;
    refilledAt.set(person, next);
    return true;
  }

  function countUnlogged(principal: Principal): void {
    const count = unlogged.get(principal.credential) ?? 0;
    unlogged.set(principal.credential, count + 1);
    if (count > 0) return;
    setTimeout(() => {
      const details = { calls: unlogged.get(principal.credential) };
      unlogged.delete(principal.credential);
      audit.record(principal, { action: "audit.refusals", outcome: "rate_limited", details });
    }, REPORT_MS).unref();
  }

  async function onRefusal(call: Call, error: unknown): Promise<Outcome> {
    const { principal, view, target } = call;
    call.isUnlogged = !isWithinLimit(principal);
    if (call.isUnlogged) countUnlogged(principal);
    if (target) return failed(error);
    const limit = `You are past the limit of ${BURST} refused requests, and one more each second.`;
    if (call.isUnlogged) return failed(new RateLimited(`${limit} This one: ${messageOf(error)}`, 1));
    return failed((await limiter.check(principal, view).catch(() => undefined)) ?? error);
  }

  return async (call, next) => {
    const outcome = await next(call);
    if (!("error" in outcome) || isJobRun(call)) return outcome;
    return isRefusal(call, outcome.error) ? onRefusal(call, outcome.error) : outcome;
  };
}

/** An outage is not the caller's doing, and a call that its server saw is always logged. */
function isRefusal({ deadline }: Call, error: unknown): boolean {
  if (isFailure(error, "unavailable")) return false;
  // A call gets its deadline when it has been admitted, and is about to be sent.
  return !deadline || isFailure(error, "overloaded");
}
