import { Failure, idleTurn } from "@toolyard/base";
import { isAdmin, type Principal } from "../../../core/identity/principal.ts";
import { maySee } from "./access.ts";
import { cleanUpAfter } from "./clean-up.ts";
import type { JobContext } from "./context.ts";
import { auditFieldsOf, FINISHED, isFinished, type Job, type JobStatus } from "./job.ts";
import { indexFor } from "./records.ts";

// Queued jobs go first, from the newest, or each job that is cancelled would let the next one start.
const OPEN: JobStatus[] = ["queued", "running"];

/** A job that is over stays as it is. */
export async function cancelJob({ records, audit }: JobContext, by: Principal, job: Job): Promise<Job> {
  if (!isFinished(job)) audit.record(by, { ...auditFieldsOf(job), action: "job.cancel", outcome: "ok" });
  return (await records.change(job.id, () => ({ status: "cancelled" }))) ?? job;
}

export async function deleteJob(context: JobContext, by: Principal, job: Job): Promise<void> {
  if (!isFinished(job)) throw new Failure("conflict", "The job is not over. Cancel it first.");
  await removeJob(context, job);
  context.audit.record(by, { ...auditFieldsOf(job), action: "job.delete", outcome: "ok" });
}

/** Cancels the unfinished jobs that `by` may see, or only the named owner's. Resolves with their number. */
export function cancelJobs(context: JobContext, by: Principal, owner?: string): Promise<number> {
  const cancel = ({ id }: Job): Promise<unknown> =>
    context.records.change(id, () => ({ status: "cancelled" }));
  return forEachJob(context, { by, owner, statuses: OPEN, action: "job.cancel" }, cancel);
}

/** The same, to delete finished jobs. */
export function deleteJobs(context: JobContext, by: Principal, owner?: string): Promise<number> {
  return forEachJob(context, { by, owner, statuses: FINISHED, action: "job.delete" }, (job) =>
    removeJob(context, job),
  );
}

export async function removeJob(context: JobContext, job: Job): Promise<void> {
  // A job that has only just ended has not been cleaned up after, and with no record it never would be.
  if (await context.leases.has(job.id)) await cleanUpAfter(job, context);
  await context.records.delete(job);
}

async function forEachJob(
  context: JobContext,
  { by, owner, statuses, action }: { by: Principal; owner?: string; statuses: JobStatus[]; action: string },
  act: (job: Job) => Promise<unknown>,
): Promise<number> {
  if (owner !== undefined && owner !== by.name && !isAdmin(by))
    throw new Failure("forbidden", "Only an admin can do this to someone else's jobs.");
  // A service, a start-up token and a user who has been removed are known only by the name on their jobs.
  const id = isAdmin(by) ? owner && (await context.users.findByName(owner))?.id : by.id;
  const isMeant = (job: Job): boolean => id !== undefined || owner === undefined || job.owner.name === owner;
  let jobs = 0;
  for (const status of statuses) {
    for await (const job of context.records.jobs.find(...indexFor({ owner: id, status }), {
      newestFirst: true,
    })) {
      if (!isMeant(job) || !maySee(context, by, job)) continue;
      await idleTurn();
      await act(job);
      jobs++;
    }
  }
  if (jobs > 0) context.audit.record(by, { action, subject: owner, outcome: "ok", details: { jobs } });
  return jobs;
}
