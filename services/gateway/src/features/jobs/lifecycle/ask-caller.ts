import { Failure, isFailure, isObject, type JsonObject, objectOf, packError, RpcError } from "@toolyard/base";
import type { Caller, Question } from "@toolyard/mcp";
import { type Job, type JobQuestion, openQuestionsOf } from "./job.ts";
import { replyToQuestions } from "./questions.ts";
import type { JobRecords } from "./records.ts";

const WITHDRAWN = new Failure("cancelled", "The question was withdrawn.");

export interface Asking {
  records: JobRecords;
  jobId: string;
  caller: Caller;
  /** Is added to each question's `_meta`. */
  meta?: JsonObject;
}

/** Asks an MCP client some of a job's questions, and stores its replies. They are withdrawn once none is open. It never rejects. */
export async function askCaller(
  { records, jobId, caller, meta }: Asking,
  batch: JobQuestion[],
  given?: AbortSignal,
): Promise<void> {
  const asking = new AbortController();
  const signal = given ? AbortSignal.any([given, asking.signal]) : asking.signal;
  const withdraw = (): void => asking.abort(WITHDRAWN);
  const isSettled = (job: Job): boolean =>
    !openQuestionsOf(job).some(({ id }) => batch.some((one) => one.id === id));
  records.waitFor(jobId, isSettled, signal).then(withdraw, withdraw);

  const hasOwnKeys = new Set(batch.map(({ key }) => key)).size === batch.length;
  const byKey = new Map(batch.map((one) => [hasOwnKeys ? one.key : one.id, one]));
  const inputRequests = Object.fromEntries(
    [...byKey].map(([key, { question }]): [string, Question] => [
      key,
      { ...question, params: withMeta(question.params, meta) },
    ]),
  );
  const replies = new Map<string, JobQuestion["reply"]>();
  try {
    const answers = await caller.ask({ inputRequests }, signal);
    for (const [key, one] of byKey) if (isObject(answers[key])) replies.set(one.id, { answer: answers[key] });
  } catch (error) {
    // A client that refuses a question has answered it. One that has left may come back for it.
    if (error instanceof RpcError) for (const one of batch) replies.set(one.id, { error: packError(error) });
  }
  await replyToQuestions(records, jobId, replies)
    .catch((error) => {
      // The client would only give the same answer again, so the server is told why it gets none.
      const refusals = new Map(batch.map(({ id }) => [id, { error: packError(error) }]));
      return isFailure(error, "too_large") ? replyToQuestions(records, jobId, refusals) : 0;
    })
    .catch(() => {});
  withdraw();
}

export function withMeta(body: JsonObject = {}, meta?: JsonObject): JsonObject {
  return meta ? { ...body, _meta: { ...objectOf(body._meta), ...meta } } : body;
}

/** Moves each open question's `delivery` on, and resolves with those that have now become "sent". */
export async function markDelivery(
  records: JobRecords,
  jobId: string,
  next: (question: JobQuestion) => JobQuestion["delivery"],
): Promise<JobQuestion[]> {
  let sent: JobQuestion[] = [];
  await records.change(jobId, (job) => {
    const changed = openQuestionsOf(job).filter((one) => next(one) !== one.delivery);
    sent = changed.filter((one) => next(one) === "sent");
    if (changed.length === 0) return undefined;
    return {
      questions: job.questions?.map((one) => (changed.includes(one) ? { ...one, delivery: next(one) } : one)),
    };
  });
  return sent;
}
