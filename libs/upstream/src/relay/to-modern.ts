import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, objectOf, unlessAborted } from "@toolyard/base";
import { type CallerChannel, isLogLevel, Meta, withoutHop } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { CallListener } from "../client/open-questions.ts";
import type { TaskRoute } from "../client/task-routes.ts";
import { capabilitiesFor, forwardNotification, questionsOf } from "./caller-capabilities.ts";
import { collectModernTask, demandsTasks, offersTasks, withTasks } from "./modern-task.ts";
import { ServerTask } from "./server-task.ts";
import { rethrowAsStarted } from "./started.ts";

/** The pause before retrying when a modern server asks for a retry but has no question. */
const RETRY_PAUSE_MS = 250;

/**
 * Sends a call to a modern server. Its `input_required` result goes back to the caller if `callerRetries`.
 * Otherwise this function asks the questions and retries the call. A task is followed to its end.
 */
export async function relayToModern(
  connection: Connection,
  call: Call,
  caller: CallerChannel,
  callerRetries: boolean,
): Promise<JsonObject> {
  const { inputResponses, requestState, task: _task, ...params } = withoutHop(call.params);
  const capabilities = capabilitiesFor(call.server, call.capabilities);
  const _meta = {
    ...objectOf(params._meta),
    [Meta.capabilities]: capabilities,
    ...(call.logLevel && { [Meta.logLevel]: isLogLevel(call.logLevel) ? call.logLevel : "info" }),
  };
  const listener: CallListener = {
    notify: (notification) => forwardNotification(notification, call, caller),
    answer: () =>
      Promise.reject(new Failure("invalid", "A modern server asks with an input_required result.")),
  };
  const options = { signal: caller.signal, headers: call.headers, listener };
  let task = offersTasks(connection, call) ? new ServerTask(connection, call, caller, listener) : undefined;

  function sendWithTasks(round: JsonObject, followed: ServerTask): Promise<JsonObject> {
    const declared = { [Meta.capabilities]: withTasks(capabilities) };
    const routeTask = (result: JsonObject): TaskRoute | undefined =>
      result.resultType === "task" ? followed.begin(result, { _meta: declared }) : undefined;
    const sent = { ...round, _meta: { ..._meta, ...declared } };
    return connection.request(call.method, sent, { ...options, listener: followed.listener, routeTask });
  }

  function send(round: JsonObject): Promise<JsonObject> {
    if (task) return sendWithTasks(round, task);
    return connection.request(call.method, { ...round, _meta }, options).catch((error) => {
      if (call.method !== "tools/call" || !demandsTasks(error)) throw error;
      task = new ServerTask(connection, call, caller, listener);
      return sendWithTasks(round, task);
    });
  }

  let retry = call.retries ? { inputResponses, requestState } : {};
  for (let hasStarted = false; ; hasStarted = true) {
    const sending = send({ ...params, ...retry });
    const { resultType, ...result } = withoutHop(
      await (hasStarted ? sending.catch(rethrowAsStarted) : sending),
    );
    if (task?.exists) return collectModernTask(task, call, caller);
    if (resultType !== "input_required") {
      return resultType === undefined || resultType === "complete" ? result : { resultType, ...result };
    }
    const inputRequests = questionsOf(result.inputRequests, call);
    if (callerRetries) return { resultType, ...result };
    const { requestState: state, ...round } = result;
    const hasQuestions = Object.keys(inputRequests).length > 0;
    if (!hasQuestions) await unlessAborted(sleep(RETRY_PAUSE_MS), caller.signal);
    const answers = hasQuestions ? await caller.ask({ ...round, inputRequests }, caller.signal) : undefined;
    retry = { inputResponses: answers, requestState: state };
  }
}
