import { unmarkJson } from "@toolyard/base";
import { maskValue, type Settings } from "@toolyard/config";
import { isJobRun } from "../../core/calls/call.ts";
import { describeCall } from "../../core/calls/describe-call.ts";
import { outcomeName } from "../../core/calls/outcome.ts";
import type { Stage } from "../../core/calls/stage.ts";
import type { Audit } from "../../core/identity/audit.ts";

/** Clients send these as a person types or browses, and they change nothing. */
const UNAUDITED_METHODS = ["completion/complete", "resources/list"];

/** Records each call with its outcome, and never its result. A job is recorded here only when it is submitted. */
export function auditCalls(audit: Audit, settings: Settings): Stage {
  return async (call, next) => {
    const { principal, view, method, params, caller, job } = call;
    if (isJobRun(call) || UNAUDITED_METHODS.includes(method)) return next(call);
    const started = performance.now();
    const outcome = await next(call);
    const { server, subject } = describeCall(call);
    const hasArguments = settings.audit.recordsArguments && params.arguments !== undefined;
    audit.record(principal, {
      action: job ? "job.submit" : method,
      requestId: caller.requestId,
      server,
      subject,
      outcome: outcomeName(outcome),
      ms: Math.round(performance.now() - started),
      arguments: hasArguments ? unmarkJson(maskValue(params.arguments, view.secrets)) : undefined,
      details: job && outcome.type === "result" ? { job: job.id } : undefined,
    });
    return outcome;
  };
}
