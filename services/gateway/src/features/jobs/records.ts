import { type JsonObject, storedJson } from "@toolyard/base";
import {
  ChangeFeed,
  Collection,
  type Page,
  type PageOptions,
  type Sealer,
  type Store,
  UNCHANGED,
  Vault,
} from "@toolyard/store";
import { isFinished, type Job, type JobOutcome, type JobStatus, statusAfter } from "./job.ts";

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
  readonly #store: Store;
  readonly #vault: Vault;

  constructor(store: Store, sealer: Sealer, retentionMs: number) {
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
      expiresAt: ({ endedAt }) => endedAt && endedAt + retentionMs,
    });
    this.changes = new ChangeFeed(store, "jobs");
    this.#store = store;
    this.#vault = new Vault(store, sealer, storedJson);
  }

  /** Stores the job, unless one with its id exists. Resolves with whichever is stored. */
  async create(job: Job, args: JsonObject): Promise<Job> {
    await this.#vault.write(argumentsKey(job), args, 2 * this.retentionMs);
    return this.jobs.add(job);
  }

  countSubmission({ owner }: Job): Promise<number> {
    return this.#store.increment(`job-submissions:${owner.id}`, this.retentionMs);
  }

  find(id: string): Promise<Job | undefined> {
    return this.jobs.get(id);
  }

  page({ owner, status }: JobFilter, options: PageOptions<Job>): Promise<Page<Job>> {
    if (owner === undefined) return this.jobs.page(status ? "status" : "all", status ?? "", options);
    return status
      ? this.jobs.page("ownerAndStatus", `${owner} ${status}`, options)
      : this.jobs.page("owner", owner, options);
  }

  argumentsOf(job: Job): Promise<JsonObject | undefined> {
    return this.#vault.read(argumentsKey(job));
  }

  async resultOf(job: Job): Promise<JsonObject | undefined> {
    return job.hasResult ? this.#vault.read(`job-result:${job.id}`) : undefined;
  }

  /** Changes a job that is not over, unless `change` gives nothing. Resolves with the job as it then is. */
  async change(id: string, change: (job: Job) => Partial<Job> | undefined): Promise<Job | undefined> {
    let next: Job | undefined;
    const job = await this.jobs.change(id, (current) => {
      const changes = current && !isFinished(current) && change(current);
      next = current && changes ? { ...current, ...changes } : undefined;
      if (next && isFinished(next)) next.endedAt = Date.now();
      return next ?? UNCHANGED;
    });
    if (next) await this.changes.announce(id).catch(() => false);
    return job;
  }

  /** Changes a job that is still queued. If a failover could undo this write, the job could run twice. */
  start(id: string, running: Partial<Job>): Promise<Job | undefined> {
    return this.#store.durably(() =>
      this.change(id, ({ status }) => (status === "queued" ? running : undefined)),
    );
  }

  /** Records how a job ended, if `isStill` holds for it. */
  async end(
    id: string,
    outcome: JobOutcome,
    isStill: (job: Job) => boolean,
    last: Partial<Job> = {},
  ): Promise<Job | undefined> {
    // The result is written before the record, so it lasts a little longer and is never found missing.
    if ("result" in outcome)
      await this.#vault.write(`job-result:${id}`, outcome.result, this.retentionMs + 60_000);
    const fields = "result" in outcome ? { hasResult: true } : outcome;
    return this.change(id, (job) =>
      isStill(job) ? { ...last, ...fields, status: statusAfter(outcome) } : undefined,
    );
  }

  dropArguments(job: Job): Promise<void> {
    return this.#store.delete(argumentsKey(job));
  }
}

/** The digest is in the key, so that another submission with the same id cannot replace the arguments. */
function argumentsKey({ id, digest }: Job): string {
  return `job-arguments:${id}:${digest}`;
}
