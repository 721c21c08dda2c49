import { composeStages, type RunCall, type Stage } from "../core/calls/stage.ts";
import { answerPlaceholder } from "../core/calls/stages/answer-placeholder.ts";
import { applyRestrictions, refuseDeniedJob } from "../core/calls/stages/apply-restrictions.ts";
import { authorise } from "../core/calls/stages/authorise.ts";
import { dispatch } from "../core/calls/stages/dispatch.ts";
import { enforceDeadline } from "../core/calls/stages/enforce-deadline.ts";
import { holdResult } from "../core/calls/stages/hold-result.ts";
import { limitRefusals } from "../core/calls/stages/limit-refusals.ts";
import { mirrorHeaders } from "../core/calls/stages/mirror-headers.ts";
import { observe } from "../core/calls/stages/observe.ts";
import { protectStore } from "../core/calls/stages/protect-store.ts";
import { rateLimit } from "../core/calls/stages/rate-limit.ts";
import { recheckAccess } from "../core/calls/stages/recheck-access.ts";
import { resolve } from "../core/calls/stages/resolve.ts";
import { rewriteLinks } from "../core/calls/stages/rewrite-links.ts";
import { runLocalTool } from "../core/calls/stages/run-local-tool.ts";
import { subscribe } from "../core/calls/stages/subscribe.ts";
import { trace } from "../core/calls/stages/trace.ts";
import { trackRunning } from "../core/calls/stages/track-running.ts";
import type { Feature } from "../inbound/feature.ts";
import type { Core } from "./core.ts";

/**
 * Lists the stages that every call, prompt, read and subscription takes, whoever starts it. A call goes
 * down the list, and its outcome comes back up.
 * A string stands for the stage that a feature adds under that name, and is skipped without that feature.
 */
function listStages(core: Core): Array<Stage | string> {
  return [
    // These let an MCP client's call outlast its request.
    "startTask",
    "detachWaitingCall",
    // These see every call, and how it ends.
    ...(core.tracer ? [trace(core.tracer)] : []),
    trackRunning(core.running),
    observe(core.log, core.callMetrics),
    "audit",
    limitRefusals(core.refusals, core.rateLimiter),
    "learnFromCall",
    // These finish a result on its way back.
    "addInstructions",
    answerPlaceholder,
    holdResult,
    "budgetResult",
    "filterResult",
    rewriteLinks(core.links),
    "rejoinJob",
    // These admit the call.
    resolve(core.links, core.localTools),
    authorise,
    rateLimit(core.rateLimiter),
    protectStore(core.storeGuard),
    // Rules and approvers see the arguments as the filters leave them.
    "filterArguments",
    refuseDeniedJob,
    mirrorHeaders,
    // A job's submission ends here, and so does a subscription.
    "queueJob",
    "journalSubscription",
    subscribe(core),
    // These execute the call. Those after obtainApproval run again each time that it gains an approval.
    "obtainApproval",
    recheckAccess(core.authenticator, core.views),
    applyRestrictions,
    "holdArguments",
    enforceDeadline(core.settings),
    "journalCall",
    runLocalTool,
    "filterMessages",
    "followReferrals",
    dispatch(core),
  ];
}

export function createPipeline(core: Core, features: readonly Feature[]): RunCall {
  const added = new Map(features.flatMap(({ stages = {} }) => Object.entries(stages)));
  const listed = listStages(core);
  const unlisted = [...added.keys()].find((name) => !listed.includes(name));
  if (unlisted)
    throw new Error(`A feature adds the stage "${unlisted}", which app/pipeline.ts does not list.`);
  return composeStages(
    listed.flatMap((stage) => (typeof stage === "string" ? (added.get(stage) ?? []) : stage)),
  );
}
