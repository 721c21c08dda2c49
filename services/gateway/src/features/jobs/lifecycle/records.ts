import {
  bounded,
  deferred,
  Failure,
  type JsonObject,
  onAbort,
  type RawJson,
  settlesWithin,
  sizeOf,
  stopAll,
  storedJson,
} from "@toolyard/base";
import {
  asDroppedResult,
  BlobVault,
  ChangeFeed,
  type Charge,
  Collection,
  requireRoom,
  type Sealer,
  type StorageQuota,
  type Store,
  StoreError,
  storedSizeOf,
  UNCHANGED,
  WrongKey,
} from "@toolyard/store";
import { problemOf } from "../../../inbound/http/problems.ts";
import { isFinished, type Job, type JobOutcome, type JobStatus, quotaAccountOf, statusAfter } from "./job.ts";
import { JobOutputs } from "./outputs.ts";

/** What a job is charged for its record and its indexes. That covers arguments and an outcome of the small size. */
const RECORD_BYTES = 2048;
const SMALL_BYTES = 1024;
const MAX_PROBLEM_TEXT = 4000;
/** An announcement can be lost in an outage. */
const POLL_MS = 2000;

export type JobArguments = JsonObject | RawJson;

export const JOBS = "jobs";

type JobIndex = "all" | "status" | "owner" | "ownerAndStatus";

interface JobFilter {
  owner?: string;
  status?: JobStatus;
}

/** Stores jobs, sealed, and announces their changes. Arguments and results are kept under keys of their own. */
export class JobRecords {
  readonly retentionMs: number;
  readonly jobs: Collection<Job, JobIndex>;
  readonly changes: ChangeFeed;
  readonly outputs: JobOutputs;
  /** Is told whose jobs have changed. */
  onChange: ((ownerId: string) => void) | undefined;
  readonly #store: Store;
  readonly #vault: BlobVault;
  readonly #quota: StorageQuota;

  constructor(store: Store, sealer: Sealer, quota: StorageQuota, retentionMs: number) {
    this.#quota = quota;
    this.retentionMs = retentionMs;
    this.jobs = new Collection<Job, JobIndex>(store, {
      name: JOBS,
      sealWith: sealer,
      format: storedJson,
      idOf: ({ id }) => id,
      timeOf: ({ createdAt }) => createdAt,
      indexes: {
        all: () => "",
        status: ({ status }) => status,
        owner: ({ owner }) => owner.id,
        ownerAndStatus: ({ owner, status }) => `${owner.id} ${status}`,
      },
      expiresAt: (job) => job.endedAt && job.endedAt + this.keepMsOf(job),
    });
    this.changes = new ChangeFeed(store, "jobs");
    this.#store = store;
    this.#vault = new BlobVault(store, sealer);
    this.outputs = new JobOutputs({ vault: this.#vault, quota, jobs: this.jobs, retentionMs });
  }

  /** How long the job is kept after its end. */
  keepMsOf({ task }: Job): number {
    return Math.min(this.retentionMs, task?.keepMs ?? Number.POSITIVE_INFINITY);
  }

  /**
   * Reads the job now and after each change, through outages of the store, until `isDone` holds or the job is over.
   * `isDone` is also tried when `wakeAt` has passed. It resolves with nothing if there is no such job.
   */
  async waitFor(
    id: string,
    isDone: (job: Job) => boolean,
    signal: AbortSignal,
    wakeAt = (): number => Number.POSITIVE_INFINITY,
  ): Promise<Job | undefined> {
    let changed = deferred();
    const wake = (): void => changed.resolve();
    const stop = stopAll(this.changes.watch(id, wake), onAbort(signal, wake));
    try {
      for (;;) {
        signal.throwIfAborted();
        changed = deferred();
        try {
          const job = await this.find(id);
          if (!job || isFinished(job) || isDone(job)) return job;
        } catch (error) {
          if (!(error instanceof StoreError) || error instanceof WrongKey) throw error;
        }
        const untilWake = wakeAt() - Date.now();
        await settlesWithin(changed.promise, untilWake > 0 ? Math.min(POLL_MS, untilWake) : POLL_MS);
      }
    } finally {
      stop();
    }
  }

  /** Tells the job's followers, and open pages, that it has changed. */
  async announce({ id, owner }: Job): Promise<void> {
    this.onChange?.(owner.id);
    await this.changes.announce(id).catch(() => false);
  }

  /** Charges a new job to its owner's quota, or refuses it. Resolves with the job to `create`. */
  async charge(job: Job, args: JobArguments): Promise<Job> {
    const size = sizeOf(args);
    const bytes = size > SMALL_BYTES ? storedSizeOf(size) : 0;
    const [, lapsesAt] = await this.#quota.charge(
      quotaAccountOf(job),
      RECORD_BYTES + bytes,
      this.keepMsOf(job),
    );
    return {
      ...job,
      charges: [[RECORD_BYTES, lapsesAt]],
      argumentsCharge: bytes > 0 ? [bytes, lapsesAt] : undefined,
    };
  }

  /** Stores the job, unless one with its id exists. Resolves with whichever is stored. */
  async create(job: Job, args: JobArguments): Promise<Job> {
    let stored: Job | undefined;
    try {
      await this.#vault.write(argumentsKey(job), args, 2 * this.retentionMs);
      stored = await this.jobs.add(job);
      this.onChange?.(job.owner.id);
      return stored;
    } finally {
      // Another submission with the same idempotency key was first. Its arguments stay, if they are these.
      const isOrphan = stored && (stored.digest !== job.digest || isFinished(stored));
      if (isOrphan) await this.#vault.delete(argumentsKey(job));
      if (stored !== job) await this.refund(job);
    }
  }

  refund({ charges = [], argumentsCharge, ...job }: Job): Promise<void> {
    return this.#quota.refund(quotaAccountOf(job), argumentsCharge ? [...charges, argumentsCharge] : charges);
  }

  /** A job whose result could not be kept is not run. It waits for room in the store, but fails on its owner's quota. */
  async requireRoomToRun(job: Job): Promise<void> {
    await requireRoom(this.#store, "results");
    await this.#quota.requireWithinQuota(quotaAccountOf(job)).catch((error) => {
      throw error instanceof Failure
        ? new Failure("rate_limited", `The job was not run. ${error.message}`)
        : error;
    });
  }

  countSubmission({ owner }: Job): Promise<number> {
    return this.#store.increment(`job-submissions:${owner.id}`, this.retentionMs);
  }

  find(id: string): Promise<Job | undefined> {
    return this.jobs.get(id);
  }

  argumentsOf(job: Job): Promise<JobArguments | undefined> {
    return this.#vault.read(argumentsKey(job));
  }

  async resultOf(job: Job): Promise<JsonObject | undefined> {
    return job.hasResult ? this.#vault.read(resultKey(job)) : undefined;
  }

  /** Changes a job that is not over, unless `change` gives nothing. Resolves with the job as it then is. */
  async change(id: string, change: (job: Job) => Partial<Job> | undefined): Promise<Job | undefined> {
    let next: Job | undefined;
    const job = await this.jobs.change(id, (current) => {
      const changes = current && !isFinished(current) && change(current);
      next = current && changes ? { ...current, ...changes, updatedAt: Date.now() } : undefined;
      if (next && isFinished(next)) Object.assign(next, { endedAt: next.updatedAt, questions: undefined });
      return next ?? UNCHANGED;
    });
    if (next) await this.announce(next);
    return job;
  }

  /** Changes a job that is still queued. If a failover could undo this write, the job could run twice. */
  start(id: string, running: Partial<Job>): Promise<Job | undefined> {
    return this.#store.durably(() =>
      this.change(id, ({ status }) => (status === "queued" ? running : undefined)),
    );
  }

  /** Records how a job ended, if `isStill` holds for it. Resolves with the job only if this ended it. */
  async end(
    job: Job,
    given: JobOutcome,
    isStill: (job: Job) => boolean,
    last: Partial<Job>,
  ): Promise<Job | undefined> {
    const { outcome, bytes, charge } = await this.#admit(job, given);
    let isEnded = false;
    try {
      // The result is written before the record, so it lasts a little longer and is never found missing.
      if ("result" in outcome)
        await this.#vault.write(resultKey(job), outcome.result, this.keepMsOf(job) + 60_000);
      const fields = "result" in outcome ? { hasResult: true, resultBytes: bytes } : outcome;
      const after = await this.change(job.id, (current) => {
        if (!isStill(current)) return undefined;
        const charges = charge ? [...(current.charges ?? []), charge] : current.charges;
        return { ...last, ...fields, charges, status: statusAfter(outcome) };
      });
      isEnded = after?.status === statusAfter(outcome);
      if (!after?.hasResult && "result" in outcome) await this.#vault.delete(resultKey(job));
      return isEnded ? after : undefined;
    } finally {
      if (!isEnded && charge) await this.#quota.refund(quotaAccountOf(job), [charge]);
    }
  }

  async dropArguments(job: Job): Promise<void> {
    await this.#vault.delete(argumentsKey(job));
    if (!job.argumentsCharge) return;
    let charge: Charge | undefined;
    await this.jobs.change(job.id, (current) => {
      charge = current?.argumentsCharge;
      return current && charge ? { ...current, argumentsCharge: undefined } : UNCHANGED;
    });
    await this.#quota.refund(quotaAccountOf(job), charge && [charge]);
  }

  /** Deletes a finished job with its result. The result goes first, since that frees room even in a full store. */
  async delete(job: Job): Promise<void> {
    if (job.hasResult) await this.#vault.delete(resultKey(job));
    else await this.outputs.delete(job);
    let deleted: Job | undefined;
    await this.jobs.change(job.id, (current) => {
      deleted = current;
      return current ? undefined : UNCHANGED;
    });
    this.onChange?.(job.owner.id);
    if (deleted) await this.refund(deleted);
  }

  /** Charges an outcome to the quota. One for which there is no room becomes a problem that says so. */
  async #admit(
    job: Job,
    given: JobOutcome,
  ): Promise<{ outcome: JobOutcome; bytes: number; charge?: Charge }> {
    const outcome = "result" in given ? given : bounded(given, MAX_PROBLEM_TEXT);
    const bytes = sizeOf(outcome);
    if (bytes <= SMALL_BYTES) return { outcome, bytes };
    try {
      return {
        outcome,
        bytes,
        charge: await this.#quota.charge(quotaAccountOf(job), storedSizeOf(bytes), this.keepMsOf(job), true),
      };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const problem =
        "problem" in outcome ? bounded(outcome.problem, 200, SMALL_BYTES) : problemOf(asDroppedResult(error));
      return { outcome: { problem }, bytes: 0 };
    }
  }
}

/** The index, and the value in it, under which these jobs are found. */
export function indexFor({ owner, status }: JobFilter): [JobIndex, string] {
  if (owner === undefined) return status ? ["status", status] : ["all", ""];
  return status ? ["ownerAndStatus", `${owner} ${status}`] : ["owner", owner];
}

function resultKey({ id }: Job): string {
  return `job-result:${id}`;
}

/** The digest is in the key, so that another submission with the same id cannot replace the arguments. */
function argumentsKey({ id, digest }: Job): string {
  return `job-arguments:${id}:${digest}`;
}
