import type { Settings } from "@toolyard/config";
import { CallTimeout } from "@toolyard/upstream";
import { type Call, targetOf } from "../call.ts";
import { Deadline } from "../deadline.ts";
import { afterwards, type Stage } from "../stage.ts";

/** A node's commands often take minutes. */
const NODE_TIMEOUT_SECONDS = 600;

/** Aborts a call that takes too long. This one deadline governs every layer below. */
export function enforceDeadline(settings: Settings): Stage {
  return (call, next) => {
    const { job } = call;
    // A local tool keeps its own time, since a script's waits for approval do not count.
    if (!job && targetOf(call).run) return next(call);
    const deadline = job?.step === "attempt" ? job.deadline : deadlineOf(call, settings);
    // A job starts its own deadline, when its turn has come.
    if (!job) deadline.start();
    call.deadline = deadline;
    return afterwards(next(call), (outcome) => {
      deadline.stop();
      return outcome;
    });
  };
}

function deadlineOf(call: Call, settings: Settings): Deadline {
  const { server, tool } = targetOf(call);
  const seconds = server.timeoutSeconds ?? (server.node ? NODE_TIMEOUT_SECONDS : settings.timeoutSeconds);
  const isSet = server.timeoutSeconds !== undefined || (!server.node && settings.isTimeoutSet);
  const maxSeconds = isSet || !tool ? 0 : settings.jobTimeoutSeconds;
  function expire(isAtMax: boolean): void {
    const [after, setting] = isAtMax ? [maxSeconds, "job_timeout"] : [seconds, `The server's "timeout"`];
    call.caller.abort(new CallTimeout(server.name, after, setting));
  }
  return new Deadline(seconds * 1000, expire, maxSeconds * 1000);
}
