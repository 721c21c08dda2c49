import { Failure, sizeOf } from "@toolyard/base";
import { appendOutput } from "@toolyard/dispatch";
import { type BlobVault, type Collection, type StorageQuota, storedSizeOf, UNCHANGED } from "@toolyard/store";
import { type Job, quotaAccountOf } from "./job.ts";

/** A job with no result has been charged for about this much already. */
const SMALL_LENGTH = 500;

interface OutputDeps {
  vault: BlobVault;
  quota: StorageQuota;
  jobs: Pick<Collection<Job, never>, "change">;
  retentionMs: number;
}

/** Stores what jobs have reported so far, sealed and apart from their records, which lists read. */
export class JobOutputs {
  readonly #deps: OutputDeps;

  constructor(deps: OutputDeps) {
    this.#deps = deps;
  }

  async read(job: Job): Promise<string | undefined> {
    return (await this.#deps.vault.read<{ text: string }>(keyOf(job)))?.text;
  }

  write(job: Job, text: string): Promise<void> {
    return this.#deps.vault.write(keyOf(job), { text }, job.timeoutSeconds * 1000 + this.#deps.retentionMs);
  }

  delete(job: Job): Promise<void> {
    return this.#deps.vault.delete(keyOf(job));
  }

  /** Drops a finished job's output if it has a result, and else charges the output to the quota. It is safe to repeat. */
  async settle(job: Job): Promise<void> {
    if (job.hasResult) return job.progress && this.delete(job);
    const text = job.isOutputCharged ? undefined : await this.read(job);
    if (text === undefined || text.length <= SMALL_LENGTH) return;
    const { quota, jobs, retentionMs } = this.#deps;
    const charge = await quota
      .charge(quotaAccountOf(job), storedSizeOf(sizeOf(text)), retentionMs)
      .catch((error) => {
        if (!(error instanceof Failure)) throw error;
      });
    if (!charge) return this.write(job, appendOutput("", text, SMALL_LENGTH));
    let isCharged = false;
    await jobs.change(job.id, (current) => {
      isCharged = current !== undefined && !current.isOutputCharged;
      if (!current || !isCharged) return UNCHANGED;
      return { ...current, isOutputCharged: true, charges: [...(current.charges ?? []), charge] };
    });
    if (!isCharged) await quota.refund(quotaAccountOf(job), [charge]);
  }
}

function keyOf({ id, createdAt }: Job): string {
  // An idempotency key gives a later job the same id.
  return `job-output:${id}:${createdAt}`;
}
