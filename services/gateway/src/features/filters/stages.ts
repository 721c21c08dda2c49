import type { Env, Settings } from "@toolyard/config";
import { type Call, SUBSCRIBE } from "../../core/calls/call.ts";
import type { Stage } from "../../core/calls/stage.ts";
import { filterArguments, redactUri } from "./filter-arguments.ts";
import { filterMessages } from "./filter-messages.ts";
import { filterOutcome, type ResultApprovals } from "./filter-outcome.ts";
import type { Hold } from "./findings.ts";
import type { Filtering } from "./inspect.ts";
import { policyOf } from "./policy.ts";
import { Scanner } from "./scanner.ts";
import { FilterWebhooks } from "./webhooks.ts";

export interface StageDeps {
  settings: Settings;
  env: Env;
  approvals: ResultApprovals;
}

export type StageName = "filterResult" | "filterArguments" | "holdArguments" | "filterMessages";

export interface FilterStages extends Record<StageName, Stage> {
  stop(): Promise<void>;
}

/** The stages for a call whose caller has filters. */
export function createFilterStages({ settings, env, approvals }: StageDeps): FilterStages {
  const scanner = new Scanner();
  const webhooks = new FilterWebhooks(settings.filterWebhooks, env);
  const holds = new WeakMap<Call, Hold[]>();

  function filteringOf(call: Call): Filtering {
    return { call, policy: policyOf(call.view.profiles), scanner, webhooks };
  }

  return {
    async filterResult(call, next) {
      const filtering = filteringOf(call);
      // A job that is rejoined ends before the later stages.
      const outcome = await (call.job?.step === "rejoin" ? filterMessages(filtering, next) : next(call));
      if ("error" in outcome) await redactUri(filtering);
      const isEmpty = outcome.type === "result" && (call.job?.step === "submit" || call.method === SUBSCRIBE);
      if (isEmpty || call.target?.skipsFilters) return outcome;
      // To withhold a script's result would hide which of its calls have run, so there `deny` masks.
      const policy = call.isRunningHere ? policyOf(call.view.profiles, "mask") : filtering.policy;
      return filterOutcome({ ...filtering, policy }, approvals, outcome);
    },
    async filterArguments(call, next) {
      holds.set(call, await filterArguments(filteringOf(call)));
      return next(call);
    },
    holdArguments(call, next) {
      const hold = holds.get(call)?.find(({ approvalKey }) => !call.approvalKeys?.includes(approvalKey));
      return hold ? { type: "needs_approval", reviewer: "person", ...hold } : next(call);
    },
    filterMessages: (call, next) => filterMessages(filteringOf(call), next),
    stop: () => scanner.stopWorker(),
  };
}
