import { Failure, isObject, type JsonObject, objectOf, rounded, sizeOf } from "@toolyard/base";
import { declaresTasks, withoutHop } from "@toolyard/mcp";
import type { Call } from "../../../core/calls/call.ts";
import type { LocalTools } from "../../../core/calls/local-tools.ts";
import type { Outcome } from "../../../core/calls/outcome.ts";
import type { Stage } from "../../../core/calls/stage.ts";
import type { JobContext } from "../lifecycle/context.ts";
import { stateOf } from "../lifecycle/conversation-state.ts";
import { followJob, resultOfJob } from "../lifecycle/follow.ts";
import { isFinished, type Job, type TaskOrigin } from "../lifecycle/job.ts";
import type { Jobs } from "../lifecycle/jobs.ts";
import { cancelJob, removeJob } from "../lifecycle/removal.ts";
import { legacyTaskOf, taskOf } from "./shown-task.ts";

/** A modern client's call that ends within this time is answered with its result, and not with a task. */
const QUICK_MS = 2000;
const DEFAULT_KEEP_MS = 3_600_000;
const MIN_KEEP_MS = 60_000;
const MAX_ORIGIN_BYTES = 32 * 1024;

/** Makes a job of the call of an MCP client that asks for a task, or that leaves the choice to its server. */
export function startTask(jobs: Jobs, context: JobContext, localTools: LocalTools): Stage {
  function wantsTask(call: Call): boolean {
    const { method, params, view, caller, job, script } = call;
    if (method !== "tools/call" || job || script || !jobs.hasStarted) return false;
    if (view.route.era === "legacy") return isObject(params.task);
    if (view.route.era !== "modern" || !declaresTasks(caller.capabilities)) return false;
    // A retry belongs to a call that has begun without a task, and reading a kept result is always quick.
    const isRetry = params.requestState !== undefined || params.inputResponses !== undefined;
    return !isRetry && objectOf(localTools.builtInTargetOf(call)?.tool?.annotations).readOnlyHint !== true;
  }

  async function start(call: Call): Promise<Outcome> {
    const job = await jobs.submitTask(call, {
      ...originOf(call),
      state: await stateOf(context.store, call.view),
    });
    const isLegacy = call.view.route.era === "legacy";
    return {
      type: "result",
      result: isLegacy ? { task: legacyTaskOf(job, context) } : await resultOrTask(call, job),
    };
  }

  async function resultOrTask({ principal, params, caller }: Call, submitted: Job): Promise<JsonObject> {
    const isLong = ({ isServerTask, approval }: Job): boolean =>
      isServerTask === true || approval !== undefined;
    const options = { ms: QUICK_MS, isDone: isLong, progressToken: objectOf(params._meta).progressToken };
    // A task is created as working, and its client then reads how it stands.
    const asTask = (job: Job): JsonObject => ({
      resultType: "task",
      ...taskOf({ ...job, status: "running", questions: [], endedAt: undefined }, context),
    });
    const job = await followJob(context.records, submitted.id, caller, options).catch(async (error) => {
      if (!caller.signal.aborted) return submitted;
      // The client has no id with which to cancel the task, or to collect it.
      await cancelJob(context, principal, submitted);
      throw error;
    });
    if (!isFinished(job) || job.isServerTask) return asTask(job);
    const reading = resultOfJob(context.records, job, caller);
    // The tool has run, so a result that cannot be read now, as for lack of memory, stays to be collected.
    const isRead = await reading.then(
      () => true,
      () => false,
    );
    if (!isRead && job.hasResult) return asTask(job);
    removeJob(context, job).catch(() => {});
    return reading;
  }

  return (call, next) => (wantsTask(call) ? start(call) : next(call));
}

function originOf({ view, params, caller: { affinity, capabilities }, readOnly }: Call): TaskOrigin {
  const { onlyServer: _, ...route } = view.route;
  const asked = rounded(objectOf(params.task).ttl);
  const keepMs =
    typeof asked === "number" && route.era === "legacy"
      ? Math.max(MIN_KEEP_MS, Math.round(asked))
      : DEFAULT_KEEP_MS;
  const origin = {
    route,
    affinity,
    capabilities,
    meta: objectOf(withoutHop(params)._meta),
    readOnly,
    keepMs,
  };
  if (sizeOf(origin) <= MAX_ORIGIN_BYTES) return origin;
  throw new Failure(
    "too_large",
    `A task's _meta and capabilities are over the limit of ${MAX_ORIGIN_BYTES / 1024} KiB.`,
  );
}
