import {
  Failure,
  isObject,
  type JsonObject,
  type PackedError,
  packError,
  RpcError,
  unpackError,
} from "@toolyard/base";
import type { Caller, Question } from "@toolyard/mcp";
import { noSuchJob } from "./access.ts";
import { type Job, type JobQuestion, openQuestionsOf, type Progress } from "./job.ts";
import { replyToQuestions } from "./questions.ts";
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
  const withMeta = (params: JsonObject = {}): JsonObject =>
    meta ? { ...params, _meta: { ...(isObject(params._meta) && params._meta), ...meta } } : params;
  const asked = new Set<string>();
  const batches = new Map<JobQuestion[], AbortController>();
  let endsAt = Date.now() + ms;
  let reported = Number.NEGATIVE_INFINITY;

  async function ask(batch: JobQuestion[]): Promise<void> {
    const asking = new AbortController();
    batches.set(batch, asking);
    const hasOwnKeys = new Set(batch.map(({ key }) => key)).size === batch.length;
    const byKey = new Map(batch.map((one) => [hasOwnKeys ? one.key : one.id, one]));
    const inputRequests = Object.fromEntries(
      [...byKey].map(([key, { question }]): [string, Question] => [
        key,
        { method: question.method, params: withMeta(question.params) },
      ]),
    );
    const replies = new Map<string, JobQuestion["reply"]>();
    try {
      const answers = await caller.ask({ inputRequests }, asking.signal);
      for (const [key, one] of byKey)
        if (isObject(answers[key])) replies.set(one.id, { answer: answers[key] });
    } catch (error) {
      // A client that refuses a question has answered it. One that has left may come back for it.
      if (error instanceof RpcError)
        for (const one of batch) replies.set(one.id, { error: packError(error) });
    }
    await replyToQuestions(records, id, replies).catch(() => {});
    // Whatever is still open is asked again.
    for (const one of batch) asked.delete(one.id);
    batches.delete(batch);
    endsAt = Date.now() + ms;
  }

  function report(progress: Progress | undefined): void {
    if (progressToken === undefined || !progress || progress.progress <= reported) return;
    reported = progress.progress;
    caller.notify({ method: "notifications/progress", params: withMeta({ ...progress, progressToken }) });
  }

  function onChange(job: Job): boolean {
    if (isDone?.(job)) return true;
    report(job.progress);
    const open = openQuestionsOf(job);
    for (const [batch, asking] of batches)
      if (!batch.some((one) => open.some((other) => other.id === one.id))) asking.abort(WITHDRAWN);
    const fresh = open.filter((one) => !asked.has(one.id));
    for (const one of fresh) asked.add(one.id);
    if (fresh.length > 0) void ask(fresh);
    return batches.size === 0 && Date.now() >= endsAt;
  }

  try {
    const job = await records.waitFor(id, onChange, caller.signal, () => endsAt);
    if (!job) throw noSuchJob();
    return job;
  } finally {
    for (const asking of batches.values()) asking.abort(WITHDRAWN);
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

const WITHDRAWN = new Failure("cancelled", "The question was withdrawn.");
