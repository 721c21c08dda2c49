import { setTimeout as sleep } from "node:timers/promises";
import {
  Failure,
  isObject,
  type JsonObject,
  onAbort,
  RpcError,
  settlesWithin,
  unlessAborted,
} from "@toolyard/base";
import { type CallerChannel, ErrorCode, isAtLeast, isLogLevel, type Question } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";
import type { CallListener } from "../client/open-questions.ts";
import { forwardNotification, type Refusal, refusalOf } from "./caller-capabilities.ts";
import { callAsLegacyTask, needsLegacyTask } from "./legacy-task.ts";
import { ServerTask } from "./server-task.ts";

/** The wait for a request that only prepares a call, and that a server may not answer. */
const SETUP_TIMEOUT_MS = 1000;
/** A server does not confirm that it has applied new roots, so the call waits this long. */
const ROOTS_SETTLE_MS = 50;

/** Sends a call to a legacy server, whose questions arrive as requests while the call is in flight. */
export async function relayToLegacy(
  connection: Connection,
  call: Call,
  caller: CallerChannel,
): Promise<JsonObject> {
  const { inputResponses: _answers, requestState: _state, task: _task, ...params } = call.params;
  let questions: Set<AbortController> | undefined;
  let refused: Refusal | undefined;
  const listener: CallListener = {
    notify: (notification) => forwardNotification(notification, call, caller),
    async answer(question, withdrawn) {
      const refusal = refusalOf(question, call);
      refused ??= refusal;
      if (refusal) throw new RpcError({ code: ErrorCode.methodNotFound, message: refusal.message });
      const asking = new AbortController();
      questions = (questions ?? new Set()).add(asking);
      onAbort(withdrawn, () => asking.abort(withdrawn.reason));
      try {
        return await askUntilAnswered(question, caller, asking.signal);
      } finally {
        questions.delete(asking);
      }
    },
  };
  try {
    if (isLogLevel(call.logLevel)) await lowerLogLevel(connection, call.logLevel, caller.signal);
    if (call.server.roots && call.capabilities.roots) await refreshRoots(connection, listener, caller.signal);
    if (needsLegacyTask(connection, call)) {
      const task = new ServerTask(connection, call, caller, listener);
      return await callAsLegacyTask(connection, call, params, task, caller.signal);
    }
    return await connection.request(call.method, params, { signal: caller.signal, listener });
  } catch (error) {
    // A server may fail with our own refusal, which a modern client would take for an unknown method.
    const isEcho = error instanceof RpcError && error.error.code === ErrorCode.methodNotFound;
    throw isEcho && refused && call.retries
      ? new RpcError({ code: ErrorCode.missingCapability, ...refused })
      : error;
  } finally {
    for (const asking of questions ?? []) asking.abort(new Failure("cancelled", "The call has ended."));
  }
}

async function askUntilAnswered(
  question: Question,
  caller: CallerChannel,
  signal: AbortSignal,
): Promise<JsonObject> {
  // The key is the one thing that a modern client must echo; a retry without it is asked again.
  const [key = "question"] = question.method.split("/");
  for (;;) {
    const answers = await caller.ask({ inputRequests: { [key]: question } }, signal);
    const answer = answers[key];
    if (isObject(answer)) return answer;
  }
}

/** A legacy server has one log level for the connection. `forwardNotification` applies each caller's own. */
async function lowerLogLevel(connection: Connection, level: string, signal: AbortSignal): Promise<void> {
  if (!connection.serverInfo?.capabilities.logging) return;
  if (connection.logLevel !== undefined && isAtLeast(level, connection.logLevel)) return;
  connection.logLevel = level;
  await settlesWithin(connection.request("logging/setLevel", { level }, { signal }), SETUP_TIMEOUT_MS);
}

/** A legacy server reads the roots when it starts, before it has a caller, so it is told to look again. */
async function refreshRoots(
  connection: Connection,
  listener: CallListener,
  signal: AbortSignal,
): Promise<void> {
  if (connection.isShared) return;
  const { peer } = connection;
  peer.rootsListener = listener;
  try {
    await peer.notify("notifications/roots/list_changed");
    await settlesWithin(connection.request("ping", {}, { signal }), SETUP_TIMEOUT_MS);
    await sleep(ROOTS_SETTLE_MS);
    await unlessAborted(peer.questions.answeredBy(listener), signal);
    await sleep(ROOTS_SETTLE_MS);
  } finally {
    if (peer.rootsListener === listener) peer.rootsListener = undefined;
  }
}
