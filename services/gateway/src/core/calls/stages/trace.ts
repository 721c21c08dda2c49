import { withStoreFailure } from "@toolyard/store";
import {
  describeRequest,
  endWithError,
  endWithResult,
  type Span,
  startServerSpan,
  type Tracer,
} from "@toolyard/telemetry";
import type { Call } from "../call.ts";
import type { Outcome } from "../outcome.ts";
import { afterwards, type Stage } from "../stage.ts";

/** A call that finds no target may have any text as its method, so only these are recorded. */
const KNOWN_METHOD = /^(?:tools\/call|prompts\/get|resources\/(?:read|list|subscribe)|completion\/complete)$/;

/** Gives each call a span, from which later stages start theirs. */
export function trace(tracer: Tracer): Stage {
  return (call, next) => {
    const span = startSpan(tracer, call);
    call.span = span;
    return afterwards(next(call), (outcome) => endSpan(span, call, outcome));
  };
}

function endSpan(span: Span, { method, params, caller, target, job }: Call, outcome: Outcome): Outcome {
  describeRequest(span, KNOWN_METHOD.test(method) ? method : "_OTHER", target && params.name, {
    "toolyard.request.id": caller.requestId,
    "toolyard.server": target?.server.name,
    "toolyard.job.id": job?.id,
    "toolyard.job.step": job?.step,
  });
  if (outcome.type === "result") endWithResult(span, outcome.result);
  // A job's attempt ends so when the job goes on to wait for a person.
  else if (outcome.type === "needs_approval") span.end(job ? undefined : "forbidden");
  else endWithError(span, withStoreFailure(outcome.error));
  return outcome;
}

function startSpan(tracer: Tracer, { parentSpan, params, principal }: Call): Span {
  return parentSpan
    ? tracer.start("request", "internal", parentSpan)
    : startServerSpan(tracer, params, principal.traceContext);
}
