import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, objectOf, onAbort, RawJson } from "@toolyard/base";
import { ClientTimeout, failedResult } from "@toolyard/mcp";
import type { Call } from "../../../core/calls/call.ts";
import type { Outcome } from "../../../core/calls/outcome.ts";
import type { RunCall, Stage } from "../../../core/calls/stage.ts";
import { isoTime } from "../../../inbound/http/iso-time.ts";
import { maySee } from "../lifecycle/access.ts";
import type { JobContext } from "../lifecycle/context.ts";
import { requireStateKept, stateOf } from "../lifecycle/conversation-state.ts";
import { followJob, resultOfJob } from "../lifecycle/follow.ts";
import { isFinished, type Job } from "../lifecycle/job.ts";
import { digestOf, type Jobs, newJobId } from "../lifecycle/jobs.ts";
import { cancelJob } from "../lifecycle/removal.ts";
import { DetachableCall } from "./detachable-call.ts";
import { mayWaitForPerson } from "./may-wait.ts";

/** For this long after its approval could have expired, the same call collects the outcome and does not run again. */
const COLLECT_MS = 3_600_000;
/** An outcome that is older than this comes with a note, since the model may have meant a new call. */
const FRESH_MS = 60_000;
/** The key is written a moment before its job. */
const JOB_WRITE_MS = 500;

/**
 * Answers an MCP client before it times out on a call that waits for a person. The call goes on as a job, and
 * the client collects its outcome by making the same call again, which any model can do with the tools that it has.
 */
export function detachWaitingCall(jobs: Jobs, context: JobContext): Stage {
  const { records, settings, store } = context;
  const replyAfterMs = settings.approvals.replyAfterSeconds * 1000;
  const keyLifetimeMs = settings.approvals.timeoutSeconds * 1000 + COLLECT_MS;

  async function run(call: Call, next: RunCall): Promise<Outcome> {
    const key = keyOf(call);
    const earlier = await findEarlier(call, key);
    if (earlier) return { type: "result", result: await collect(call, key, earlier) };
    const running = new DetachableCall(call, next, replyAfterMs);
    const outcome = await Promise.race([running.outcome, running.isDue]);
    if (outcome) return outcome;
    const job = await detach(running, key).catch(() => undefined);
    if (job) return { type: "result", result: notYet(job) };
    // With no job to collect it from, the call waits for as long as its client does.
    onAbort(call.caller.signal, () => running.abort(call.caller.signal.reason));
    return running.outcome;
  }

  async function findEarlier({ principal }: Call, key: string): Promise<Job | undefined> {
    const id = await store.get(key);
    if (id === undefined) return undefined;
    const job = (await records.find(id)) ?? (await sleep(JOB_WRITE_MS).then(() => records.find(id)));
    if (job && maySee(context, principal, job)) return job;
    await store.compareAndSet(key, id, undefined);
    // The client was told that a repeat would not run the call twice.
    throw new Failure(
      "outcome_unknown",
      "This call was not run. It repeats an earlier one, whose outcome is no longer known. To run it anew, make it once more.",
    );
  }

  async function detach(running: DetachableCall, key: string): Promise<Job | undefined> {
    const id = newJobId();
    const state = await stateOf(store, running.call.view);
    running.recheck = ({ name }) => requireStateKept(store, state, name);
    // The same call may be waiting twice at once. Only one of them can be collected.
    if (!(await store.compareAndSet(key, undefined, id, keyLifetimeMs))) return undefined;
    const job = await jobs.adopt(id, running.call, running, running.wait).catch(async (error) => {
      await store.compareAndSet(key, id, undefined);
      throw error;
    });
    running.detach();
    running.onWaitChange = () => {
      records.change(id, () => ({ detached: { wait: running.wait } })).catch(() => {});
      store.touch(key, keyLifetimeMs).catch(() => {});
    };
    if (running.wait !== job.detached?.wait) running.onWaitChange();
    const ended = new AbortController();
    void running.outcome.then(() => ended.abort());
    records
      .waitFor(id, () => false, ended.signal)
      .then(
        () => running.abort(new Failure("cancelled", "The job was cancelled.")),
        () => {},
      );
    return job;
  }

  async function collect(
    { principal, params, caller }: Call,
    key: string,
    earlier: Job,
  ): Promise<JsonObject> {
    const options = { ms: replyAfterMs, progressToken: objectOf(params._meta).progressToken };
    await store.touch(key, keyLifetimeMs);
    const job = await followJob(records, earlier.id, caller, options).catch(async (error) => {
      if (caller.signal.aborted && !(caller.signal.reason instanceof ClientTimeout)) {
        await cancelJob(context, principal, earlier);
        await store.compareAndSet(key, earlier.id, undefined);
      }
      throw error;
    });
    if (!isFinished(job)) return notYet(job);
    const collecting = resultOfJob(records, job, caller);
    // A result that cannot be read now, as for lack of memory, stays to be collected.
    if (job.hasResult) await collecting;
    else collecting.catch(() => {});
    await store.compareAndSet(key, job.id, undefined);
    return withAge(await collecting, job);
  }

  return (call, next) => (jobs.hasStarted && mayWaitForPerson(call) ? run(call, next) : next(call));
}

function keyOf({ principal, view, params: { name, arguments: args } }: Call): string {
  const { conversation, profile, onlyServer, onBehalfOf } = view.route;
  const given = args instanceof RawJson ? hash("sha256", args.bytes) : (args ?? {});
  return `detached-call:${digestOf([principal.credential, conversation, profile, onlyServer, onBehalfOf, name, given])}`;
}

/** It is a failed result, so that no program takes it for the tool's own, and no output schema applies to it. */
function notYet({ id, detached }: Job): JsonObject {
  const state = detached?.wait
    ? `${detached.wait.message}\nTell the user. The call goes on by itself once it is approved.`
    : "The call has been approved, and is still running.";
  const message = `${state} To wait for its outcome, make the same call again, with exactly the same arguments. That will not run it twice. It is the job ${id}.`;
  return failedResult({ message, kind: "pending" });
}

function withAge(result: JsonObject, { endedAt = 0 }: Job): JsonObject {
  if (Date.now() - endedAt < FRESH_MS || !Array.isArray(result.content)) return result;
  const text = `This is the outcome of your earlier call, which ended at ${isoTime(endedAt)}. It was not run again.`;
  return { ...result, content: [...result.content, { type: "text", text }] };
}
