import { isObject, type JsonObject, objectOf, RpcError, stringOf } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import {
  type CallerChannel,
  ErrorCode,
  isAtLeast,
  missingCapabilities,
  type Notification,
  type Question,
  TASKS_EXTENSION,
} from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";

export interface Refusal {
  message: string;
  data: JsonObject;
}

/** The reason why the caller may not be asked this question, if there is one. */
export function refusalOf(question: Question, { server, capabilities }: Call): Refusal | undefined {
  const requiredCapabilities = missingCapabilities(question, capabilitiesFor(server, capabilities));
  if (!requiredCapabilities) return undefined;
  const [capability] = Object.keys(requiredCapabilities);
  const switchedOff = (capability === "sampling" || capability === "roots") && !server[capability];
  const message = switchedOff
    ? `Toolyard does not relay ${question.method} unless server "${server.name}" has "${capability}": true.`
    : `The client cannot answer ${question.method}.`;
  return { message, data: { requiredCapabilities } };
}

/** A modern server cannot be sent a refusal, so a question that may not be asked ends the call. */
export function questionsOf(inputRequests: unknown, call: Call): Record<string, Question> {
  const questions = Object.entries(objectOf(inputRequests)).map(([key, value]) => {
    const question = { ...objectOf(value), method: stringOf(objectOf(value).method) };
    const refusal = refusalOf(question, call);
    if (refusal) throw new RpcError({ code: ErrorCode.missingCapability, ...refusal });
    return [key, question];
  });
  return Object.fromEntries(questions);
}

/**
 * The caller's capabilities, less those that this server is not allowed to use. Tasks are left out too,
 * because Toolyard follows a server's task itself, whatever the caller supports.
 */
export function capabilitiesFor(server: ServerConfig, declared: JsonObject): JsonObject {
  const { sampling, roots, extensions, tasks: _tasks, ...capabilities } = declared;
  if (server.sampling && sampling) capabilities.sampling = sampling;
  if (server.roots && roots) capabilities.roots = roots;
  if (isObject(extensions)) {
    const { [TASKS_EXTENSION]: _extension, ...others } = extensions;
    capabilities.extensions = others;
  }
  return capabilities;
}

/** Sends a notification to the caller, unless it is a log message that they did not ask for. */
export function forwardNotification(
  notification: Notification,
  { logLevel }: Call,
  caller: CallerChannel,
): void {
  const isLog = notification.method === "notifications/message";
  if (!isLog || (logLevel && isAtLeast(notification.params?.level, logLevel))) caller.notify(notification);
}
