import { isObject, type JsonObject, objectOf, RpcError, stringOf } from "@toolyard/base";
import { type CallerChannel, declaresTasks, ErrorCode, TASKS_EXTENSION, withoutHop } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import { unreadableReply } from "../transport/transport.ts";
import type { ServerTask } from "./server-task.ts";
import { TaskQuestions } from "./task-questions.ts";

/** Only a job gains from a task. Another Toolyard would make a second job of it, so it is not offered one. */
export function offersTasks({ serverInfo }: Connection, call: Call): boolean {
  if (!call.isJob || call.method !== "tools/call" || !serverInfo) return false;
  return !serverInfo.isToolyard && declaresTasks(serverInfo.capabilities);
}

/** Whether the server refused a request, without running it, for want of the tasks extension. */
export function demandsTasks(error: unknown): boolean {
  if (!(error instanceof RpcError) || error.error.code !== ErrorCode.missingCapability) return false;
  return declaresTasks(objectOf(objectOf(error.error.data).requiredCapabilities));
}

export function withTasks(capabilities: JsonObject): JsonObject {
  return { ...capabilities, extensions: { ...objectOf(capabilities.extensions), [TASKS_EXTENSION]: {} } };
}

/** Polls a 2026-07-28 task to its end, and resolves with the tool's result. */
export function collectModernTask(task: ServerTask, call: Call, caller: CallerChannel): Promise<JsonObject> {
  const questions = new TaskQuestions(task, call, caller);
  return task.follow(async () => {
    // The first state has no result and no questions, so any status but this one is read at once.
    if (task.status === "working") await task.pause();
    for (;;) {
      const { status, result, error, inputRequests } = await task.poll();
      if (status === "completed") return resultOf(result, call);
      if (status === "failed" || status === "cancelled") throw errorOf(error) ?? task.endedEarly();
      questions.update(objectOf(inputRequests));
      await task.pause();
    }
  });
}

function resultOf(value: unknown, { server }: Call): JsonObject {
  if (!isObject(value)) throw unreadableReply(server.name, "its completed task has no result");
  const { resultType: _type, ...result } = withoutHop(value);
  return result;
}

function errorOf(value: unknown): RpcError | undefined {
  const { code, message, ...rest } = objectOf(value);
  return typeof code === "number" ? new RpcError({ code, message: stringOf(message), ...rest }) : undefined;
}
