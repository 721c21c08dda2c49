import type { JobContext } from "./context.ts";
import type { Job } from "./job.ts";

/** Frees what a finished job held while it was open. It is safe to repeat. */
export async function cleanUpAfter(job: Job, { dispatcher, approvals, records }: JobContext): Promise<void> {
  if (job.place) await dispatcher.discard(job.place);
  if (job.approval) await approvals.withdraw(job.approval);
  await records.dropArguments(job);
  await records.outputs.settle(job);
}
