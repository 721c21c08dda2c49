import { appsOf } from "@toolyard/catalog";
import type { Sealer, StorageQuota, Store } from "@toolyard/store";
import type { Call, Target } from "../../core/calls/call.ts";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { Outcome } from "../../core/calls/outcome.ts";
import type { RunCall, Stage } from "../../core/calls/stage.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Feature } from "../../inbound/feature.ts";
import { budgetOf, sourcesOf, tokensOf } from "./budget.ts";
import { KeptResults } from "./kept-results.ts";
import { resultTool } from "./result-tool.ts";

interface ResultBudgetsDeps {
  store: Store;
  sealer: Sealer;
  quota: StorageQuota;
  servers: Servers;
  localTools: LocalTools;
  isInsideNode?: boolean;
}

/** Gives a model the beginning of a result that is over its budget, and a tool with which to read the rest. */
export function createResultBudgets(deps: ResultBudgetsDeps): Pick<Feature, "stages"> {
  const { servers, localTools, isInsideNode } = deps;
  // A node's gateway cannot tell its hub's callers apart, so the hub's budgets serve there.
  if (isInsideNode) return {};
  const kept = new KeptResults(deps);
  // The import is lazy, so that a gateway with no budget does not load the readers.
  const largeResults = () => import("./large-results.ts");
  const hasProfileBudget = ({ profiles }: View): boolean =>
    profiles.some((profile) => profile.max_result_tokens);

  localTools.add({
    definition: resultTool,
    isInEveryList: true,
    skipsFilters: true,
    isOffered: (view) =>
      hasProfileBudget(view) ||
      (servers.hasResultBudgets && view.servers.some(({ entry }) => entry.config?.maxResultTokens)),
    run: async (call) => (await largeResults()).readResult(kept, call),
  });

  async function applyBudget(call: Call, next: RunCall): Promise<Outcome> {
    const outcome = await next(call);
    const { view, target } = call;
    if (outcome.type !== "result" || !target || call.method !== "tools/call" || isExempt(view, target))
      return outcome;
    const budget = budgetOf(
      view,
      sourcesOf(call).map(({ server }) => server),
    );
    if (budget === Number.POSITIVE_INFINITY || tokensOf(outcome.result) <= budget) return outcome;
    return {
      type: "result",
      result: await (await largeResults()).summariseResult(kept, call, outcome.result, budget),
    };
  }

  /** A script's calls reach no model, and nor does a job's result unless the job is a task. */
  const budgetResult: Stage = (call, next) =>
    (servers.hasResultBudgets || hasProfileBudget(call.view)) &&
    (!call.job || call.job.isTask) &&
    !call.script
      ? applyBudget(call, next)
      : next(call);
  return { stages: { budgetResult } };
}

/** A page fits already, and an MCP App's view needs the whole result. */
function isExempt(view: View, { server, tool }: Target): boolean {
  if (tool === resultTool) return true;
  return (
    view.route.hasUi === true && appsOf(view.catalog).withViews.some((one) => one.server.name === server.name)
  );
}
