import { setTimeout as sleep } from "node:timers/promises";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import { StoreError, WrongKey } from "@toolyard/store";
import { outcomeName } from "../../core/calls/outcome.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import { JobAttempt } from "./attempt.ts";
import type { JobContext } from "./context.ts";
import { auditFieldsOf, isFinished, type Job, type JobOutcome, statusAfter } from "./job.ts";
import { SWEEP_MS } from "./leases.ts";
import type { ServerQueues } from "./server-queues.ts";

const RETRY_MS = 500;

/** Attempts one job until it is finished or handed over, whatever state the job is found in. */
export class JobSupervisor {
  readonly #id: string;
  readonly #context: JobContext;
  readonly #queues: ServerQueues;
  readonly #closing: AbortSignal;
  #attempt: JobAttempt | undefined;
  #isDraining = false;

  /** `closing` aborts when the store is about to close. */
  constructor(id: string, context: JobContext, queues: ServerQueues, closing: AbortSignal) {
    this.#id = id;
    this.#context = context;
    this.#queues = queues;
    this.#closing = closing;
  }

  /** Resolves to whether the job is over. If it is not, another gateway must take it. */
  async run(): Promise<boolean> {
    const { records, leases, dispatcher, approvals } = this.#context;
    for (;;) {
      const job = await this.#retryInOutage(() => records.find(this.#id));
      if (job && !isFinished(job)) {
        if (this.#isDraining) return false;
        await this.#attemptOnce(job);
        continue;
      }
      await this.#retryInOutage(async () => {
        if (job?.place) await dispatcher.discard(job.place);
        if (job?.approval) await approvals.withdraw(job.approval);
        if (job) await records.dropArguments(job);
        await leases.release(this.#id);
        // A retried submission may have stored the job meanwhile. With a lease, the next sweep finds it.
        const retried = !job && (await records.find(this.#id));
        if (retried) await leases.acquire(this.#id, retried.bytes);
      });
      return true;
    }
  }

  /** Gives the job up for another gateway to take, unless it runs in this process. */
  drain(): void {
    this.#isDraining = true;
    if (!this.#attempt?.runsInThisProcess) this.#attempt?.abort(RELEASED);
  }

  async #attemptOnce(job: Job): Promise<void> {
    const { records } = this.#context;
    const attempt = new JobAttempt(this.#context, job);
    this.#attempt = attempt;
    const stopWatching = records.changes.watch(job.id, () => this.#stopIfFinished(attempt));
    let endTurn = (): void => {};
    try {
      // The record may have changed before it was watched.
      void this.#stopIfFinished(attempt);
      if (job.approval) return await this.#awaitApproval(job.approval, attempt);
      if (job.status === "queued") endTurn = await this.#queues.take(job.server, attempt.signal);
      const running = attempt.run(endTurn);
      while (!(await settlesWithin(running, SWEEP_MS))) void this.#stopIfFinished(attempt);
      const outcome = await running;
      if (outcome.type === "needs_approval") await this.#requeue(attempt, outcome.approvalId);
      else if (outcome.type === "not_run") await this.#requeue(attempt);
      else if (outcome.type === "result") await this.#end(attempt, { result: outcome.result });
      else if (attempt.signal.reason !== RELEASED)
        await this.#end(attempt, { problem: toProblem(outcome.error, this.#context.log) });
    } catch (error) {
      if (error !== RELEASED) throw error;
    } finally {
      endTurn();
      stopWatching();
    }
  }

  /** The job waits outside its server's queue, and any gateway can take the wait over. */
  async #awaitApproval(id: string, attempt: JobAttempt): Promise<void> {
    const { records, approvals, log } = this.#context;
    const poll = setInterval(() => this.#stopIfFinished(attempt), SWEEP_MS);
    try {
      const key = await this.#retryInOutage(() => approvals.waitForKey(id, attempt.signal));
      const grant = (job: Job): Partial<Job> | undefined =>
        job.approval === id ? { approval: undefined, approved: [...(job.approved ?? []), key] } : undefined;
      await this.#retryInOutage(() => records.change(this.#id, grant));
    } catch (error) {
      if (error === RELEASED || this.#closing.aborted) throw error;
      await this.#end(attempt, { problem: toProblem(error, log) });
    } finally {
      clearInterval(poll);
    }
  }

  async #stopIfFinished(attempt: JobAttempt): Promise<void> {
    const isOpen = await this.#context.records.find(this.#id).then(
      (job) => job !== undefined && !isFinished(job),
      () => true,
    );
    if (!isOpen) attempt.abort(RELEASED);
  }

  async #requeue(attempt: JobAttempt, approval?: string): Promise<void> {
    const { records, dispatcher, approvals } = this.#context;
    const queued = { status: "queued", attempt: undefined, place: undefined, startedAt: undefined } as const;
    let place: string | undefined;
    const after = await this.#retryInOutage(() =>
      records.change(this.#id, (job) => {
        if (job.attempt !== attempt.id) return approval && job.status === "queued" ? { approval } : undefined;
        place = job.place;
        return { ...queued, approval };
      }),
    );
    if (place) dispatcher.discard(place).catch(() => {});
    if (!approval) await unlessAborted(sleep(RETRY_MS), attempt.signal);
    else if (!after || isFinished(after)) await this.#retryInOutage(() => approvals.withdraw(approval));
  }

  async #end({ id, progress }: JobAttempt, outcome: JobOutcome): Promise<void> {
    const isOurs = (job: Job): boolean => job.status === "queued" || job.attempt === id;
    const job = await this.#retryInOutage(() =>
      this.#context.records.end(this.#id, outcome, isOurs, { progress }),
    );
    if (job?.status !== statusAfter(outcome)) return;
    const { audit, servers, callMetrics } = this.#context;
    const name = "problem" in outcome ? outcome.problem.code : outcomeName({ type: "result", ...outcome });
    const { startedAt, endedAt = 0 } = job;
    callMetrics.count(servers.find(job.server)?.entry.config, "tools/call", name);
    const ms = startedAt ? endedAt - startedAt : 0;
    audit.record(job.owner, { ...auditFieldsOf(job), action: "tools/call", outcome: name, ms });
  }

  /** Retries for as long as the store is down, since only this process may know a job's outcome. */
  async #retryInOutage<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof StoreError) || error instanceof WrongKey) throw error;
        await unlessAborted(sleep(RETRY_MS), this.#closing);
      }
    }
  }
}

const RELEASED = new Failure("cancelled", "The job was cancelled, or handed over.");
