import type { Dispatcher } from "@toolyard/dispatch";
import { targetOf } from "../../core/calls/call.ts";
import type { Stage } from "../../core/calls/stage.ts";

/** Ends a submission that has been admitted, by storing its job. The later stages run at each attempt. */
export const queueJob: Stage = (call, next) => {
  if (call.job?.step !== "submit") return next(call);
  return call.job.enqueue(targetOf(call)).then(() => ({ type: "result", result: {} }));
};

/** Collects the result of a job that already runs on a worker. It was authorised when it started. */
export function rejoinJob(dispatcher: Dispatcher): Stage {
  return (call, next) => {
    if (call.job?.step !== "rejoin") return next(call);
    return dispatcher
      .rejoin(call.job.workerAddress, call.caller)
      .then((result) => ({ type: "result", result }));
  };
}
