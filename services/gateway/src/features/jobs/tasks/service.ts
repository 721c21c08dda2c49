import {
  Failure,
  isObject,
  type JsonObject,
  objectOf,
  RpcError,
  retryAfterOf,
  toErrorObject,
} from "@toolyard/base";
import {
  type Caller,
  declaresTasks,
  ErrorCode,
  requiresTask,
  TASKS_EXTENSION,
  tasksNotDeclared,
  textsIn,
} from "@toolyard/mcp";
import type { McpExtension } from "../../../inbound/mcp/service.ts";
import type { JobContext } from "../lifecycle/context.ts";
import type { Jobs } from "../lifecycle/jobs.ts";
import { TASK_METHODS } from "./methods.ts";

const LEGACY_CAPABILITY = { list: {}, cancel: {}, requests: { tools: { call: {} } } };

/** Tells MCP clients of tasks, and serves the methods with which they follow one. `searchTool` is no call, so it is never a task. */
export function withTasks(jobs: Jobs, context: JobContext, searchTool: string): McpExtension {
  return (service, { principal, view }) => {
    const { era = "legacy" } = view.route;

    /** Toolyard runs a server's task for any client, so no tool needs one. A client that knows tasks may have one for any. */
    async function listTools(params: JsonObject, caller: Caller): Promise<JsonObject> {
      const page = await service.handle("tools/list", params, caller);
      const knowsTasks = jobs.hasStarted && era === "legacy" && caller.capabilities.tasks !== undefined;
      const taskSupport = jobs.hasStarted ? "optional" : "forbidden";
      const tools = [page.tools]
        .flat()
        .map(objectOf)
        .map((tool) =>
          requiresTask(tool) || (knowsTasks && tool.name !== searchTool)
            ? { ...tool, execution: { ...objectOf(tool.execution), taskSupport } }
            : tool,
        );
      return { ...page, tools };
    }

    /** A client that has asked for a task cannot read a tool's result in its place, so a refusal is an error. */
    async function callAsTask(params: JsonObject, caller: Caller): Promise<JsonObject> {
      if (params.name === searchTool)
        throw new RpcError({
          code: ErrorCode.methodNotFound,
          message: `${searchTool} does not run as a task.`,
        });
      const result = await service.handle("tools/call", params, caller).catch((error) => {
        throw error instanceof Failure ? new RpcError(toErrorObject(error), retryAfterOf(error)) : error;
      });
      if (result.task) return result;
      throw new RpcError({ code: ErrorCode.invalidParams, message: textsIn(result).join("\n") });
    }

    return {
      ...service,
      async describe(clientName) {
        const description = await service.describe(clientName);
        const { capabilities } = description;
        if (!jobs.hasStarted || !capabilities.tools) return description;
        const added =
          era === "legacy"
            ? { tasks: LEGACY_CAPABILITY }
            : { extensions: { ...objectOf(capabilities.extensions), [TASKS_EXTENSION]: {} } };
        return { ...description, capabilities: { ...capabilities, ...added } };
      },
      handle(method, params, caller) {
        if (method === "tools/list") return listTools(params, caller);
        if (!jobs.hasStarted) return service.handle(method, params, caller);
        if (method === "tools/call" && era === "legacy" && isObject(params.task))
          return callAsTask(params, caller);
        const serve = TASK_METHODS[era].get(method);
        if (!serve) return service.handle(method, params, caller);
        if (era === "modern" && !declaresTasks(caller.capabilities))
          return Promise.reject(tasksNotDeclared());
        return serve({ context, principal, params, caller });
      },
    };
  };
}
