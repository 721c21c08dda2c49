import { setTimeout as sleep } from "node:timers/promises";
import {
  Failure,
  isFailure,
  type JsonObject,
  messageOf,
  objectOf,
  RpcError,
  stringOf,
  unlessAborted,
} from "@toolyard/base";
import { type CallerChannel, ErrorCode, isLogLevel, Meta, type Question, withoutHop } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { CallListener } from "../client/open-questions.ts";
import { capabilitiesFor, forwardNotification, refusalOf } from "./caller-capabilities.ts";

/** The pause before retrying when a modern server asks for a retry but has no question. */
const RETRY_PAUSE_MS = 250;

/**
 * Sends a call to a modern server. Its `input_required` result goes back to the caller if `callerRetries`.
 * Otherwise this function asks the questions and retries the call.
 */
export async function relayToModern(
  connection: Connection,
  call: Call,
  caller: CallerChannel,
  callerRetries: boolean,
): Promise<JsonObject> {
  const { inputResponses, requestState, task: _task, ...params } = withoutHop(call.params);
  const _meta = {
    ...objectOf(params._meta),
    [Meta.capabilities]: capabilitiesFor(call.server, call.capabilities),
    ...(call.logLevel && { [Meta.logLevel]: isLogLevel(call.logLevel) ? call.logLevel : "info" }),
  };
  const listener: CallListener = {
    notify: (notification) => forwardNotification(notification, call, caller),
    answer: () =>
      Promise.reject(new Failure("invalid", "A modern server asks with an input_required result.")),
  };
  const options = { signal: caller.signal, headers: call.headers, listener };
  let retry = call.retries ? { inputResponses, requestState } : {};
  for (let hasStarted = false; ; hasStarted = true) {
    const sending = connection.request(call.method, { ...params, ...retry, _meta }, options);
    const { resultType, ...result } = withoutHop(
      await (hasStarted ? sending.catch(rethrowAsStarted) : sending),
    );
    if (resultType !== "input_required") {
      return resultType === undefined || resultType === "complete" ? result : { resultType, ...result };
    }
    const inputRequests = questionsOf(result, call);
    if (callerRetries) return { resultType, ...result };
    const { requestState: state, ...round } = result;
    const hasQuestions = Object.keys(inputRequests).length > 0;
    if (!hasQuestions) await unlessAborted(sleep(RETRY_PAUSE_MS), caller.signal);
    const answers = hasQuestions ? await caller.ask({ ...round, inputRequests }, caller.signal) : undefined;
    retry = { inputResponses: answers, requestState: state };
  }
}

/** An earlier round has reached the server, so the call can no longer be said not to have run. */
function rethrowAsStarted(error: unknown): never {
  if (!isFailure(error, "unavailable", "overloaded", "rate_limited")) throw error;
  throw new Failure("outcome_unknown", `${messageOf(error)} The call had begun, and was not sent again.`);
}

/** A modern server cannot be sent a refusal, so a question that may not be asked ends the call. */
function questionsOf(result: JsonObject, call: Call): Record<string, Question> {
  const questions = Object.entries(objectOf(result.inputRequests)).map(([key, value]) => {
    const question = { ...objectOf(value), method: stringOf(objectOf(value).method) };
    const refusal = refusalOf(question, call);
    if (refusal) throw new RpcError({ code: ErrorCode.missingCapability, ...refusal });
    return [key, question];
  });
  return Object.fromEntries(questions);
}
