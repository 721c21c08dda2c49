import type { JsonObject } from "@toolyard/base";
import type { Servers } from "../../../core/servers/state/servers.ts";
import { isoTime } from "../../../inbound/http/iso-time.ts";
import { isFinished, type Job, openQuestionsOf } from "../lifecycle/job.ts";
import type { JobRecords } from "../lifecycle/records.ts";
import { waitingReasonOf } from "../lifecycle/shown-job.ts";

const [MIN_POLL_MS, MAX_POLL_MS] = [100, 5000];

export interface ShownTaskDeps {
  records: JobRecords;
  servers: Servers;
}

/** A job as a task of 2025-11-25. */
export function legacyTaskOf(job: Job, deps: ShownTaskDeps): JsonObject {
  const { ttlMs, pollIntervalMs, ...task } = taskOf(job, deps);
  return { ...task, ttl: ttlMs, pollInterval: pollIntervalMs };
}

/** A job as a task of the extension. There, whether it is `completed` or `failed` also depends on its error. */
export function taskOf(job: Job, { records, servers }: ShownTaskDeps): JsonObject {
  const { id, createdAt, updatedAt = createdAt, endedAt, problem, progress } = job;
  const age = (endedAt ?? Date.now()) - createdAt;
  const baseUrl = job.task?.route.baseUrl;
  const link = job.approval && baseUrl ? ` It can be decided at ${baseUrl}/#/approvals/${job.approval}` : "";
  const reason = waitingReasonOf(job, servers);
  const openMessage = reason ? reason + link : progress?.message;
  return {
    taskId: id,
    status: statusOf(job),
    statusMessage: isFinished(job) ? problem?.detail : openMessage,
    createdAt: isoTime(createdAt),
    lastUpdatedAt: isoTime(updatedAt),
    // This counts from the task's creation, but a job is kept from its end, which may be as far off as its wait allows.
    ttlMs: (endedAt ? age : records.retentionMs) + records.keepMsOf(job),
    // A client then learns of the end within a fifth of the time that the call took.
    pollIntervalMs: Math.round(Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, age / 5))),
  };
}

function statusOf(job: Job): string {
  if (!isFinished(job)) return openQuestionsOf(job).length > 0 ? "input_required" : "working";
  if (job.status === "cancelled") return "cancelled";
  return job.status === "succeeded" ? "completed" : "failed";
}
