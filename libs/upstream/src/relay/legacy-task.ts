import { type JsonObject, objectOf, RpcError, retryAfterOf, settlesWithin } from "@toolyard/base";
import { ErrorCode } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { TaskRoute } from "../client/task-routes.ts";
import type { ServerTask } from "./server-task.ts";

/** How long the server is asked to keep a task. It may drop one after that, even while the task runs. */
const TTL_MS = { call: 60 * 60_000, job: 24 * 60 * 60_000 };
/** A server may forget a task as it sends the result, so a result on its way gets this long to arrive. */
const LAST_RESULT_MS = 1000;

export function needsLegacyTask({ serverInfo }: Connection, call: Call): boolean {
  if (!call.needsTask) return false;
  const { requests } = objectOf(serverInfo?.capabilities.tasks);
  return Boolean(objectOf(objectOf(requests).tools).call);
}

/** Calls a tool as a 2025-11-25 task, and resolves with the tool's result. */
export async function callAsLegacyTask(
  connection: Connection,
  call: Call,
  params: JsonObject,
  task: ServerTask,
  signal: AbortSignal,
): Promise<JsonObject> {
  const routeTask = (result: JsonObject): TaskRoute | undefined =>
    result.task ? task.begin(objectOf(result.task)) : undefined;
  const result = await connection.request(
    call.method,
    { ...params, task: { ttl: call.isJob ? TTL_MS.job : TTL_MS.call } },
    { signal, listener: task.listener, routeTask },
  );
  if (!task.exists) return result;
  return task.follow(() => {
    const reading = readResult(task);
    watch(task).catch(async (error) => {
      if (!(await settlesWithin(reading, LAST_RESULT_MS))) task.fail(error);
    });
    return reading;
  });
}

/** `tasks/result` says nothing until the task ends, so the status comes from polls beside it. */
async function watch(task: ServerTask): Promise<void> {
  while (!task.isFinal) {
    await task.pause();
    if (!task.isFinal) await task.poll();
  }
  if (task.status === "cancelled") throw task.endedEarly();
}

async function readResult(task: ServerTask): Promise<JsonObject> {
  while (!task.isFinal) {
    try {
      return await task.openRequest("tasks/result");
    } catch (error) {
      if (task.signal.aborted) throw error;
      // Only the status tells the task's own error from a wait that the server or a proxy gave up.
      await task.poll().catch((lost) => {
        throw mayBeOwnError(error) ? error : lost;
      });
      if (!task.isFinal) await task.pause();
    }
  }
  if (task.status === "cancelled") throw task.endedEarly();
  return task.request("tasks/result", {}, isAnswer);
}

function isAnswer(error: unknown): error is RpcError {
  return error instanceof RpcError && retryAfterOf(error) === undefined;
}

/** Invalid params is also how a server says that it has no such task. */
function mayBeOwnError(error: unknown): boolean {
  return isAnswer(error) && error.error.code !== ErrorCode.invalidParams;
}
