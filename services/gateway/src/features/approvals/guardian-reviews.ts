import { Failure, messageOf, upToEntries } from "@toolyard/base";
import { ConfigError, type Env, type ProfileRules, type Settings } from "@toolyard/config";
import type { ApprovalRequest, Approvals, Guardian } from "@toolyard/guardian";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";

const MAX_CALLERS = 10_000;

export type GuardianReviews = ReturnType<typeof createGuardianReviews>;

/** Has the guardian review calls. Each person has their own circuit breaker and history. */
export function createGuardianReviews(settings: Settings, env: Env, log: Logger, metrics: Metrics) {
  const byPerson = new LRUCache<string, Approvals>(upToEntries(MAX_CALLERS));
  let opened: Guardian | undefined;

  /** Rejects if the profile leaves anything to a guardian, and there is none. */
  async function checkProfile(name: string, { approval = {}, rules = [] }: ProfileRules): Promise<void> {
    if (![...Object.values(approval), ...rules.map((rule) => rule.then)].includes("auto")) return;
    await open().catch((error) => {
      throw new ConfigError(
        `Profile "${name}" marks tools auto, which needs a guardian: ${messageOf(error)}`,
      );
    });
  }

  async function review(person: string, request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    const guardian = await open().catch((error) => {
      throw new Failure(
        "unavailable",
        `This needs the guardian's approval, but ${messageOf(error)}. Nothing was run.`,
      );
    });
    const { Approvals, DecisionLog } = await import("@toolyard/guardian");
    const approvals =
      byPerson.get(person) ?? new Approvals({ mode: "auto", guardian }, new DecisionLog(log), log);
    byPerson.set(person, approvals);
    return approvals.require(request, signal);
  }

  /** The import is lazy, so that a gateway with no guardian does not load the models' libraries. */
  async function open(): Promise<Guardian> {
    const { Guardian, GATEWAY_POLICY } = await import("@toolyard/guardian");
    opened ??= new Guardian(settings, env, { defaultPolicy: GATEWAY_POLICY, metrics });
    return opened;
  }

  return { checkProfile, review };
}
