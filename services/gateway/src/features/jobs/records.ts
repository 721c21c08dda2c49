import { type JsonObject, storedJson } from "@toolyard/base";
import { ChangeFeed, type ExpiringEntry, type Sealer, type Store, UNCHANGED, Vault } from "@toolyard/store";
import { isFinished, type Job, type JobOutcome, statusAfter } from "./job.ts";

/** Stores jobs, sealed, and announces their changes. */
export class JobRecords {
  readonly retentionMs: number;
  readonly #store: Store;
  readonly #sealer: Sealer;
  readonly #vault: Vault;
  readonly changes: ChangeFeed;

  constructor(store: Store, sealer: Sealer, retentionMs: number) {
    this.#store = store;
    this.#sealer = sealer;
    this.changes = new ChangeFeed(store, "jobs");
    this.#vault = new Vault(store, sealer, storedJson);
    this.retentionMs = retentionMs;
  }

  /** Stores the job, unless one with its id exists. Resolves with whichever is stored. */
  async create(job: Job, args: JsonObject): Promise<Job> {
    await this.#vault.write(argumentsKey(job), args, 2 * this.retentionMs);
    return (await this.#vault.change<Job>(`job:${job.id}`, (current) => (current ? UNCHANGED : job))) ?? job;
  }

  countSubmission({ owner }: Job): Promise<number> {
    return this.#store.increment(`jobs-submitted:${owner.id}`, this.retentionMs);
  }

  find(id: string): Promise<Job | undefined> {
    return this.#vault.read(`job:${id}`);
  }

  /** Leaves out a job that was sealed with a former key, which must not hide all the others. */
  async all(): Promise<Job[]> {
    return (await this.#store.list("job:")).flatMap(({ key, value }) => {
      const text = this.#sealer.open(value, key);
      return text === undefined ? [] : storedJson.parse(text);
    });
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
    const job = await this.#vault.change<Job>(
      `job:${id}`,
      (current) => {
        const changes = current && !isFinished(current) && change(current);
        next = current && changes ? { ...current, ...changes } : undefined;
        if (next && isFinished(next)) next.endedAt = Date.now();
        return next ?? UNCHANGED;
      },
      (changed) => (isFinished(changed) ? this.retentionMs : undefined),
    );
    if (next) await this.changes.announce(id).catch(() => false);
    return job;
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

/** A job's record has no expiry until the job is over. */
export function isUnfinishedJob({ key, expiresAt }: ExpiringEntry): boolean {
  return key.startsWith("job:") && expiresAt === undefined;
}

/** The digest is in the key, so that another submission with the same id cannot replace the arguments. */
function argumentsKey({ id, digest }: Job): string {
  return `job-arguments:${id}:${digest}`;
}
