import { createTaskSessionFromClient, resultFromTaskOutcome } from "@modelcontextprotocol/ext-tasks/client";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { client, openWire, until } from "./harness.ts";

const TASKS_EXTENSION = { extensions: { "io.modelcontextprotocol/tasks": {} } };
const ELICITATION = { elicitation: { form: {} } };

/**
 * A real client that runs a tool as a task, and answers each question with `answer`. SDK 1.x has tasks itself, and
 * SDK 2.x has them from the extension's package. `run` resolves with the result, and with whether there was a task.
 */
export async function taskClient(kind, url, answer) {
  if (kind === "SDK 1") {
    const prepare = (made) => made.setRequestHandler(ElicitRequestSchema, ({ params }) => answer(params));
    const sdk = await client(kind, url, { capabilities: { ...ELICITATION, tasks: {} }, prepare });
    await sdk.listTools();
    return async (name, args) => {
      const messages = [];
      for await (const message of sdk.experimental.tasks.callToolStream(
        { name, arguments: args },
        CallToolResultSchema,
      ))
        messages.push(message);
      if (messages.at(-1).error) throw messages.at(-1).error;
      return { isTask: messages[0].type === "taskCreated", result: messages.at(-1).result };
    };
  }
  const isModern = kind === "SDK 2 modern";
  const capabilities = { ...ELICITATION, ...(isModern ? TASKS_EXTENSION : { tasks: {} }) };
  const sdk = await client(kind, url, { capabilities });
  // The package leaves a modern request's transport to its host.
  const wire = isModern && (await openWire("modern", url, { capabilities }));
  const modern = wire && {
    async rawDispatch({ method, params }, { signal } = {}) {
      const { result, error } = await wire.request(method, params, { signal });
      return error ? { kind: "error", error } : { kind: "result", result };
    },
    v2RequestFraming: {
      protocolVersion: "2026-07-28",
      clientInfo: { name: "test", version: "1" },
      clientCapabilities: capabilities,
    },
  };
  const onInputRequest = async ({ params }) => answer(params);
  const session = createTaskSessionFromClient(sdk, { endpointId: "test", onInputRequest, ...modern });
  onTestFinished(() => session.close());
  return async (name, args) => {
    const execution = await session.callTool(name, args, { task: { preference: "prefer" } });
    return {
      isTask: execution.kind === "task",
      result: resultFromTaskOutcome((await execution.settle()).outcome),
    };
  };
}

/** Tasks on the wire, with the two eras' forms made alike. */
export async function taskWire(era, url, options = {}) {
  const isLegacy = era === "legacy";
  const wire = await openWire(era, url, {
    capabilities: { ...ELICITATION, ...(!isLegacy && TASKS_EXTENSION) },
    ...options,
  });
  const get = (taskId) => wire.result("tasks/get", { taskId });
  const reaches = (taskId, status) =>
    until(() => get(taskId).then((task) => task.status === status && task), `the task to be ${status}`);
  return {
    ...wire,
    get,
    reaches,
    async start(name, args = {}) {
      const created = await wire.result("tools/call", {
        name,
        arguments: args,
        ...(isLegacy && { task: {} }),
      });
      return (
        (created.task ?? created).taskId ?? Promise.reject(new Error(`No task: ${JSON.stringify(created)}`))
      );
    },
    resultOf: async (taskId) =>
      isLegacy ? wire.result("tasks/result", { taskId }) : (await reaches(taskId, "completed")).result,
  };
}
