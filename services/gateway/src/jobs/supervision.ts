import { setTimeout as sleep } from "node:timers/promises";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import { StoreError } from "@toolyard/store";
import { toProblem } from "../api/problems.ts";
import { requireApproved } from "../approvals/approval.ts";
import type { Parts } from "../parts.ts";
import { Attempt } from "./attempt.ts";
import { noteEnd } from "./auditing.ts";
import { type Custody, SWEEP_MS } from "./custody.ts";
import { type Ending, isOver, type Job, statusAfter } from "./job.ts";
import type { Records } from "./records.ts";
import type { Turns } from "./turns.ts";

const RETRY_MS = 500;

export interface Surroundings {
  parts: Parts;
  records: Records;
  custody: Custody;
  turns: Turns;
  /** Aborts when the store is about to close. */
  closing: AbortSignal;
}

/** Sees one job through to its end, whatever state it is found in, unless it is handed over first. */
export class Supervision {
  readonly #id: string;
  readonly #around: Surroundings;
  #attempt: Attempt | undefined;
  #isLeaving = false;

  constructor(id: string, around: Surroundings) {
    this.#id = id;
    this.#around = around;
  }

  /** Resolves to whether the job is over. If it is not, another gateway must take it. */
  async run(): Promise<boolean> {
    const { records, custody, parts } = this.#around;
    for (;;) {
      const job = await this.#persist(() => records.find(this.#id));
      if (job && !isOver(job)) {
        if (this.#isLeaving) return false;
        await this.#try(job);
        continue;
      }
      await this.#persist(async () => {
        if (job?.place) await parts.dispatcher.discard(job.place);
        if (job?.approval) await parts.inbox.withdraw(job.approval);
        if (job) await records.dropArguments(job);
        await custody.finish(this.#id);
        // A retry of a submission that failed here may have stored it meanwhile. The next sweep finds it.
        const retried = !job && (await records.find(this.#id));
        if (retried) await custody.take(this.#id, retried.bytes);
      });
      return true;
    }
  }

  /** Lets go of the job, unless it runs in this process. */
  leave(): void {
    this.#isLeaving = true;
    if (!this.#attempt?.isHere) this.#attempt?.abort(LET_GO);
  }

  async #try(job: Job): Promise<void> {
    const { parts, records, turns } = this.#around;
    const attempt = new Attempt(parts, records, job);
    this.#attempt = attempt;
    const stopWatching = records.watch(job.id, () => this.#stopIfOver(attempt));
    let endTurn = (): void => {};
    try {
      // The record may have changed before it was watched.
      void this.#stopIfOver(attempt);
      if (job.approval) return await this.#awaitApproval(job.approval, attempt);
      if (job.status === "queued") endTurn = await turns.take(job.server, attempt.signal);
      const running = attempt.run(endTurn);
      while (!(await settlesWithin(running, SWEEP_MS))) void this.#stopIfOver(attempt);
      const ending = await running;
      if (!ending) await this.#requeue(attempt);
      else if ("result" in ending || attempt.signal.reason !== LET_GO) await this.#end(attempt, ending);
    } catch (error) {
      if (error !== LET_GO) throw error;
    } finally {
      endTurn();
      stopWatching();
    }
  }

  /** It waits outside its server's turn, and any gateway can take the wait over. */
  async #awaitApproval(id: string, attempt: Attempt): Promise<void> {
    const { records, parts } = this.#around;
    const look = setInterval(() => this.#stopIfOver(attempt), SWEEP_MS);
    try {
      const filed = await this.#persist(() => parts.inbox.find(id));
      if (!filed) throw new Failure("forbidden", "The job was not run: its approval is no longer on record.");
      requireApproved(await this.#persist(() => parts.inbox.outcome(filed, attempt.signal)));
      const grant = (job: Job): Partial<Job> | undefined =>
        job.approval === id
          ? { approval: undefined, approved: [...(job.approved ?? []), filed.leave] }
          : undefined;
      await this.#persist(() => records.change(this.#id, grant));
    } catch (error) {
      if (error === LET_GO || this.#around.closing.aborted) throw error;
      await this.#end(attempt, { problem: toProblem(error, parts.log) });
    } finally {
      clearInterval(look);
    }
  }

  async #stopIfOver(attempt: Attempt): Promise<void> {
    const isOpen = await this.#around.records.find(this.#id).then(
      (job) => job !== undefined && !isOver(job),
      () => true,
    );
    if (!isOpen) attempt.abort(LET_GO);
  }

  async #requeue(attempt: Attempt): Promise<void> {
    const { records, parts } = this.#around;
    const queued = { status: "queued", attempt: undefined, place: undefined, startedAt: undefined } as const;
    let place: string | undefined;
    const approval = attempt.awaits;
    const after = await this.#persist(() =>
      records.change(this.#id, (job) => {
        if (job.attempt !== attempt.id) return approval && job.status === "queued" ? { approval } : undefined;
        place = job.place;
        return { ...queued, approval };
      }),
    );
    if (place) parts.dispatcher.discard(place).catch(() => {});
    if (!approval) await unlessAborted(sleep(RETRY_MS), attempt.signal);
    else if (!after || isOver(after)) await this.#persist(() => parts.inbox.withdraw(approval));
  }

  async #end({ id, progress }: Attempt, ending: Ending): Promise<void> {
    const isOurs = (job: Job): boolean => job.status === "queued" || job.attempt === id;
    const job = await this.#persist(() => this.#around.records.end(this.#id, ending, isOurs, { progress }));
    if (job?.status === statusAfter(ending)) noteEnd(this.#around.parts, job, ending);
  }

  /** What is known only here must reach the store, however long its outage. */
  async #persist<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        await unlessAborted(sleep(RETRY_MS), this.#around.closing);
      }
    }
  }
}

const LET_GO = new Failure("cancelled", "The job was cancelled, or handed over.");
