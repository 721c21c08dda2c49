import { type Logger, levelOf } from "@toolyard/telemetry";
import { type Call, SUBSCRIBE } from "../call.ts";
import type { CallMetrics } from "../call-metrics.ts";
import { describeCall } from "../describe-call.ts";
import { type Outcome, outcomeName } from "../outcome.ts";
import { afterwards, type Stage } from "../stage.ts";

/** Writes a log line for each call, and counts it in the metrics. */
export function observe(log: Logger, metrics: CallMetrics): Stage {
  function record(call: Call, ended: Outcome, started: number): Outcome {
    const outcome = outcomeName(ended);
    const { principal, method, caller, target, job } = call;
    const { action, server, subject } = describeCall(call);
    const ms = Math.round(performance.now() - started);
    log[job || call.isUnlogged ? "debug" : levelOf(outcome)](
      {
        requestId: caller.requestId,
        traceId: call.span?.traceId,
        principal: principal.name,
        server,
        method: action,
        subject,
        outcome,
        ms,
      },
      "call",
    );
    // A job is counted when it ends. Without a target the method is any text that the caller sent, so it is no label.
    if (!job) metrics.count(target?.server, target ? method : "", outcome);
    return ended;
  }

  return (call, next) => {
    if (call.method === SUBSCRIBE || call.job?.step === "submit") return next(call);
    const started = performance.now();
    return afterwards(next(call), (outcome) => record(call, outcome, started));
  };
}
