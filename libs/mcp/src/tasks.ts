import { type JsonObject, objectOf, RpcError } from "@toolyard/base";
import { ErrorCode } from "./error-codes.ts";

// A task is a call whose result is collected later. 2025-11-25 has tasks in its core, and 2026-07-28 as an extension.

export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";
/** In 2025-11-25, this `_meta` key ties a message to its task. */
export const RELATED_TASK = "io.modelcontextprotocol/related-task";
/** This param of a job's progress is true once the job's server has made a task of the call. */
export const SERVER_TASK_PARAM = "toolyard/serverTask";

/** Whether a modern client or server has the extension. */
export function declaresTasks(capabilities: JsonObject): boolean {
  return Boolean(objectOf(capabilities.extensions)[TASKS_EXTENSION]);
}

/** Whether a 2025-11-25 tool can be called only as a task. */
export function requiresTask(tool: unknown): boolean {
  return objectOf(objectOf(tool).execution).taskSupport === "required";
}

/** The error for a modern client that uses a part of the extension without declaring it. */
export function tasksNotDeclared(): RpcError {
  return new RpcError({
    code: ErrorCode.missingCapability,
    message: `The request must declare the extension ${TASKS_EXTENSION}.`,
    data: { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } },
  });
}
