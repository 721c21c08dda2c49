import { setTimeout as sleep } from "node:timers/promises";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import { maskText } from "@toolyard/config";
import { StoreError, WrongKey } from "@toolyard/store";
import { toProblem } from "../../../inbound/http/problems.ts";
import { JobAttempt } from "./attempt.ts";
import { cleanUpAfter } from "./clean-up.ts";
import type { JobContext } from "./context.ts";
import { auditFieldsOf, isFinished, type Job, type JobOutcome, personOf } from "./job.ts";
import { SWEEP_MS } from "./leases.ts";
import type { ServerQueues } from "./server-queues.ts";

const RETRY_MS = 500;
const TASK_RETRIES_MS = 30_000;

export type JobSupervisor = ReturnType<typeof createJobSupervisor>;

/**
 * Attempts one job until it is finished or handed over, whatever state the job is found in.
 * `closing` aborts when the store is about to close.
 */
export function createJobSupervisor(
  jobId: string,
  context: JobContext,
  queues: ServerQueues,
  closing: AbortSignal,
) {
  const { records, leases, dispatcher, approvals, log, audit, servers, callMetrics } = context;
  let current: JobAttempt | undefined;
  let isDraining = false;

  /** Resolves to whether the job is over. If it is not, another gateway must take it. */
  async function run(): Promise<boolean> {
    for (;;) {
      const job = await retryInOutage(() => records.find(jobId));
      if (job && !isFinished(job)) {
        if (isDraining) return false;
        await attemptOnce(job);
        continue;
      }
      await retryInOutage(async () => {
        if (job) await cleanUpAfter(job, context);
        await leases.release(jobId);
        // A retried submission may have stored the job meanwhile. With a lease, the next sweep finds it.
        const retried = !job && (await records.find(jobId));
        if (retried) await leases.acquire(jobId, personOf(retried));
      });
      return true;
    }
  }

  /** Gives the job up for another gateway to take, unless it runs in this process. */
  function drain(): void {
    isDraining = true;
    if (!current?.runsInThisProcess) current?.abort(RELEASED);
  }

  async function attemptOnce(job: Job): Promise<void> {
    const attempt = new JobAttempt(context, job);
    current = attempt;
    const stopWatching = records.changes.watch(job.id, () => stopIfFinished(attempt));
    let endTurn = (): void => {};
    try {
      // The record may have changed before it was watched.
      void stopIfFinished(attempt);
      if (job.approval) return await awaitApproval(job, job.approval, attempt);
      if (job.status === "queued") endTurn = await queues.take(job, attempt.signal);
      const running = attempt.run(endTurn);
      while (!(await settlesWithin(running, SWEEP_MS))) void stopIfFinished(attempt);
      const outcome = await running;
      if (outcome.type === "needs_approval") await requeue(attempt, outcome.approvalId);
      else if (outcome.type === "not_run" && !hasTriedLongEnough(job)) await requeue(attempt);
      else if (outcome.type === "result") await end(job, attempt, { result: outcome.result });
      else if (attempt.signal.reason !== RELEASED)
        await end(job, attempt, { problem: toProblem(outcome.error, log) });
    } catch (error) {
      if (error !== RELEASED) throw error;
    } finally {
      attempt.close();
      endTurn();
      stopWatching();
    }
  }

  /** The job waits outside its server's queue, and any gateway can take the wait over. */
  async function awaitApproval(job: Job, id: string, attempt: JobAttempt): Promise<void> {
    const poll = setInterval(() => stopIfFinished(attempt), SWEEP_MS);
    try {
      const key = await retryInOutage(() => approvals.waitForKey(id, attempt.signal));
      const grant = ({ approval, approved = [] }: Job): Partial<Job> | undefined =>
        approval === id ? { approval: undefined, approved: [...approved, key] } : undefined;
      await retryInOutage(() => records.change(jobId, grant));
    } catch (error) {
      if (error === RELEASED || closing.aborted) throw error;
      await end(job, attempt, { problem: toProblem(error, log) });
    } finally {
      clearInterval(poll);
    }
  }

  async function stopIfFinished(attempt: JobAttempt): Promise<void> {
    const isOpen = await records.find(jobId).then(
      (job) => job !== undefined && !isFinished(job),
      () => true,
    );
    if (!isOpen) attempt.abort(RELEASED);
  }

  async function requeue(attempt: JobAttempt, approval?: string): Promise<void> {
    const queued = { status: "queued", attempt: undefined, place: undefined, startedAt: undefined } as const;
    let place: string | undefined;
    const after = await retryInOutage(() =>
      records.change(jobId, (job) => {
        const notRunReason = attempt.reason;
        if (job.attempt !== attempt.id) {
          if (job.status !== "queued") return undefined;
          if (approval) return { approval, notRunReason };
          // A reason may hold figures that change at every try, so only the first is written.
          return job.notRunReason === undefined ? { notRunReason } : undefined;
        }
        place = job.place;
        return { ...queued, approval, notRunReason };
      }),
    );
    if (place) dispatcher.discard(place).catch(() => {});
    if (!approval) await unlessAborted(sleep(RETRY_MS), attempt.signal);
    else if (!after || isFinished(after)) await retryInOutage(() => approvals.withdraw(approval));
  }

  async function end(open: Job, attempt: JobAttempt, outcome: JobOutcome): Promise<void> {
    const {
      id,
      recorder: { progress, isServerTask },
    } = attempt;
    const isOurs = (job: Job): boolean => job.status === "queued" || job.attempt === id;
    const job = await retryInOutage(() => records.end(open, outcome, isOurs, { progress, isServerTask }));
    // A detached call is counted and audited by the pipeline that it is still in.
    if (!job || job.detached) return;
    const name = job.problem?.code ?? (job.status === "succeeded" ? "ok" : "tool_error");
    const { startedAt, endedAt = 0 } = job;
    callMetrics.count(servers.find(job.server)?.entry.config, "tools/call", name);
    const ms = startedAt ? endedAt - startedAt : 0;
    // With no reason from the attempt, the problem is the gateway's own, such as a denial or a dropped result.
    const reason = job.problem && (attempt.reason ?? maskText(job.problem.detail, []));
    const fields = auditFieldsOf(job);
    const details = { ...fields.details, ...attempt.auditDetails };
    audit.record(job.owner, { ...fields, details, action: "tools/call", outcome: name, reason, ms });
  }

  /** Retries for as long as the store is down, since only this process may know a job's outcome. */
  async function retryInOutage<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof StoreError) || error instanceof WrongKey) throw error;
        await unlessAborted(sleep(RETRY_MS), closing);
      }
    }
  }

  return { run, drain };
}

/** A model waits for a task, so one whose server stays out of reach fails where a job would go on trying. */
function hasTriedLongEnough({ task, notRunReason, updatedAt = 0 }: Job): boolean {
  return task !== undefined && notRunReason !== undefined && Date.now() - updatedAt > TASK_RETRIES_MS;
}

const RELEASED = new Failure("cancelled", "The job was cancelled, or handed over.");
