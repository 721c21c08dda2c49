import { Failure, isObject, type JsonObject, type PackedError, unpackError } from "@toolyard/base";
import type { Caller } from "@toolyard/mcp";
import { noSuchJob } from "./access.ts";
import { askCaller, markDelivery, withMeta } from "./ask-caller.ts";
import { type Job, type JobQuestion, openQuestionsOf, type Progress } from "./job.ts";
import type { JobRecords } from "./records.ts";

interface FollowOptions {
  /** The wait ends after this long, not counting the time for which the caller has a question open. */
  ms?: number;
  /** Ends the wait early. It is tried before any question is asked. */
  isDone?(job: Job): boolean;
  progressToken?: unknown;
  /** Is added to the `_meta` of each question and progress notification. */
  meta?: JsonObject;
}

/** Waits for a job on behalf of an MCP request, whose client gets its progress and is asked its questions. */
export async function followJob(
  records: JobRecords,
  id: string,
  caller: Caller,
  options: FollowOptions,
): Promise<Job> {
  const { ms = Number.POSITIVE_INFINITY, isDone, progressToken, meta } = options;
  const asked = new Set<string>();
  const leaving = new AbortController();
  let endsAt = Date.now() + ms;
  let reported = Number.NEGATIVE_INFINITY;

  async function ask(batch: JobQuestion[]): Promise<void> {
    for (const one of batch) asked.add(one.id);
    markDelivery(records, id, () => "sent").catch(() => {});
    await askCaller({ records, jobId: id, caller, meta }, batch, leaving.signal);
    // Whatever is still open is asked again.
    for (const one of batch) asked.delete(one.id);
    endsAt = Date.now() + ms;
  }

  function report(progress: Progress | undefined): void {
    if (progressToken === undefined || !progress || progress.progress <= reported) return;
    reported = progress.progress;
    caller.notify({
      method: "notifications/progress",
      params: withMeta({ ...progress, progressToken }, meta),
    });
  }

  function onChange(job: Job): boolean {
    if (isDone?.(job)) return true;
    report(job.progress);
    const fresh = openQuestionsOf(job).filter((one) => !asked.has(one.id));
    if (fresh.length > 0) void ask(fresh);
    return asked.size === 0 && Date.now() >= endsAt;
  }

  try {
    const job = await records.waitFor(id, onChange, caller.signal, () => endsAt);
    if (!job) throw noSuchJob();
    return job;
  } finally {
    leaving.abort(new Failure("cancelled", "The request has ended."));
  }
}

/** The result of a finished job. It rejects with the error that the call would have had. */
export async function resultOfJob(records: JobRecords, job: Job, { memory }: Caller): Promise<JsonObject> {
  if (job.problem) throw errorOf(job.problem);
  if (job.status === "cancelled")
    throw new Failure("conflict", "The call was cancelled, and may have run in part.");
  memory?.reserve(job.resultBytes ?? 0);
  const result = await records.resultOf(job);
  if (!result) throw noSuchJob();
  return result;
}

export function errorOf({ code, detail, error, retryAfter }: NonNullable<Job["problem"]>): Error {
  // A problem's code is a failure's kind, or else it holds the server's own error.
  const packed = isObject(error) ? { error, retryAfter } : { kind: code, message: detail, retryAfter };
  return unpackError(packed as PackedError);
}
