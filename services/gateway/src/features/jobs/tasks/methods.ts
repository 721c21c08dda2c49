import { expand, Failure, isObject, type JsonObject, objectOf, RpcError, stringOf } from "@toolyard/base";
import { type Caller, type Era, failedOutcome, questionForModern, RELATED_TASK } from "@toolyard/mcp";
import { owns, type Principal } from "../../../core/identity/principal.ts";
import { maySee } from "../lifecycle/access.ts";
import { askCaller, markDelivery, withMeta } from "../lifecycle/ask-caller.ts";
import type { JobContext } from "../lifecycle/context.ts";
import { errorOf, followJob, resultOfJob } from "../lifecycle/follow.ts";
import { isFinished, type Job, openQuestionsOf } from "../lifecycle/job.ts";
import { replyToQuestions } from "../lifecycle/questions.ts";
import { indexFor } from "../lifecycle/records.ts";
import { cancelJob } from "../lifecycle/removal.ts";
import { legacyTaskOf, taskOf } from "./shown-task.ts";

const PAGE_SIZE = 100;

interface TaskRequest {
  context: JobContext;
  principal: Principal;
  params: JsonObject;
  caller: Caller;
}

type TaskMethod = (request: TaskRequest) => Promise<JsonObject>;

export const TASK_METHODS: Record<Era, ReadonlyMap<string, TaskMethod>> = {
  legacy: new Map<string, TaskMethod>([
    ["tasks/get", getLegacyTask],
    ["tasks/result", awaitResult],
    ["tasks/list", listTasks],
    ["tasks/cancel", cancelOpenTask],
  ]),
  modern: new Map<string, TaskMethod>([
    ["tasks/get", getDetailedTask],
    ["tasks/update", updateTask],
    [
      "tasks/cancel",
      async (request) =>
        cancelJob(request.context, request.principal, await findTask(request)).then(() => ({})),
    ],
  ]),
};

/** Not even an admin's client gets another's task, since its questions are for that client. */
function isTaskOf({ context, principal }: TaskRequest, job: Job): boolean {
  return job.task !== undefined && owns(principal, job.owner) && maySee(context, principal, job);
}

async function findTask(request: TaskRequest): Promise<Job> {
  const job = await request.context.records.find(stringOf(request.params.taskId).slice(0, 100));
  if (job && isTaskOf(request, job)) return job;
  throw new Failure("not_found", "There is no such task. It may have expired.");
}

/** What the call would have been answered with, had it been no task. */
async function responseOf(
  { context, caller }: TaskRequest,
  job: Job,
): Promise<ReturnType<typeof failedOutcome>> {
  if (job.problem) return failedOutcome("tools/call", errorOf(job.problem), context.log, caller.requestId);
  return { result: await resultOfJob(context.records, job, caller) };
}

/**
 * A client should ask for the result when it learns of a question, which is then sent on that stream. Some only
 * poll again, and they are sent it ahead of that poll's answer.
 */
async function getLegacyTask(request: TaskRequest): Promise<JsonObject> {
  const { context, caller } = request;
  const { records } = context;
  const job = await findTask(request);
  if (openQuestionsOf(job).some(({ delivery }) => delivery !== "sent")) {
    const due = await markDelivery(records, job.id, ({ delivery }) => (delivery ? "sent" : "reported"));
    if (due.length > 0)
      void askCaller({ records, jobId: job.id, caller, meta: { [RELATED_TASK]: { taskId: job.id } } }, due);
  }
  return legacyTaskOf(job, context);
}

async function awaitResult(request: TaskRequest): Promise<JsonObject> {
  const { id, task } = await findTask(request);
  const meta = { [RELATED_TASK]: { taskId: id } };
  const job = await followJob(request.context.records, id, request.caller, {
    meta,
    progressToken: task?.meta.progressToken,
  });
  const response = await responseOf(request, job);
  if ("error" in response) throw new RpcError(response.error);
  return withMeta(response.result, meta);
}

async function listTasks(request: TaskRequest): Promise<JsonObject> {
  const { context, principal, params } = request;
  const { cursor } = params;
  if (cursor !== undefined && !/^\d{15}\.\w+$/.test(stringOf(cursor)))
    throw new Failure("invalid", "The cursor is not one that tasks/list gave.");
  const { items, next } = await context.records.jobs.page(...indexFor({ owner: principal.id }), {
    limit: PAGE_SIZE,
    newestFirst: true,
    after: stringOf(cursor) || undefined,
  });
  return {
    tasks: items.filter((job) => isTaskOf(request, job)).map((job) => legacyTaskOf(job, context)),
    nextCursor: next,
  };
}

async function cancelOpenTask(request: TaskRequest): Promise<JsonObject> {
  const { context, principal } = request;
  const found = await findTask(request);
  const job = await cancelJob(context, principal, found);
  if (!isFinished(found) && job.status === "cancelled") return legacyTaskOf(job, context);
  throw new Failure("invalid", "The task has already ended, so it cannot be cancelled.");
}

async function getDetailedTask(request: TaskRequest): Promise<JsonObject> {
  const job = await findTask(request);
  const task = taskOf(job, request.context);
  if (task.status === "input_required")
    return {
      ...task,
      inputRequests: Object.fromEntries(
        openQuestionsOf(job).map(({ id, question }) => [id, questionForModern(question)]),
      ),
    };
  if (!isFinished(job) || job.status === "cancelled") return task;
  const response = await responseOf(request, job);
  if ("error" in response) return { ...task, status: "failed", error: response.error };
  return { ...task, status: "completed", result: { resultType: "complete", ...response.result } };
}

async function updateTask(request: TaskRequest): Promise<JsonObject> {
  const { id } = await findTask(request);
  const responses = Object.entries(objectOf(expand(request.params.inputResponses)));
  const replies = new Map(
    responses.flatMap(([key, answer]) => (isObject(answer) ? [[key, { answer }] as const] : [])),
  );
  await replyToQuestions(request.context.records, id, replies);
  return {};
}
