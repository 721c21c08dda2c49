import { Failure, isFailure, type JsonObject, messageOf, objectOf } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import { type Call, fingerprint } from "@toolyard/upstream";
import type { Parts } from "../parts.ts";
import { invite } from "../sign-in/locked.ts";
import { Deadline } from "./deadline.ts";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";
import { headersForToolyard, usageOf } from "./usage.ts";

/** A node's commands often take minutes. */
const NODE_TIMEOUT_SECONDS = 600;

/** Sends the call on its way, under the one deadline that governs every layer below. */
export async function dispatch(
  parts: Parts,
  request: Request,
  target: Target,
  headers: Record<string, string> | undefined,
  deadline = deadlineOf(parts, request, target),
): Promise<JsonObject> {
  const { principal, view, method, caller, pinned, job } = request;
  const { server, tool } = target;
  const usage = usageOf(parts, request, server, caller.affinity);
  const forToolyard = headersForToolyard(request, usage);
  const { params, line } = deadline.isRenewable
    ? renewing(deadline, target.params, caller)
    : { params: target.params, line: caller };
  const call: Call = Object.assign(usage, {
    method,
    params,
    requestId: caller.requestId,
    isReadOnly: !tool || objectOf(tool.annotations).readOnlyHint === true,
    pinned,
    capabilities: caller.capabilities,
    logLevel: caller.logLevel,
    retries: caller.retries,
    headers: forToolyard ? { ...headers, ...forToolyard } : headers,
  });
  // A job's clock starts when its turn has come.
  if (!job) deadline.start();
  const started = performance.now();
  try {
    return await parts.dispatcher.call(call, line, job?.durable);
  } catch (error) {
    // Until now a tool that the lost connection had added stayed listed, so that calling it gave this error.
    if (isFailure(error, "state_lost") && tool && call.conversation)
      await parts.conversationLists.set(call.conversation.id, fingerprint(server)).catch(() => {});
    throw isFailure(error, "sign_in_needed")
      ? invite(principal, server, messageOf(error), view.route.baseUrl)
      : error;
  } finally {
    deadline.stop();
    const { durations, labelOf } = parts.meters;
    if (!job) durations.observe({ server: labelOf(server) }, (performance.now() - started) / 1000);
  }
}

export function deadlineOf(
  { settings }: Parts,
  { caller, job }: Request,
  { server, tool }: Target,
): Deadline {
  if (job) return job.deadline;
  const seconds = server.timeoutSeconds ?? (server.node ? NODE_TIMEOUT_SECONDS : settings.timeoutSeconds);
  const isSet = server.timeoutSeconds !== undefined || (!server.node && settings.isTimeoutSet);
  const maxSeconds = isSet || !tool ? 0 : settings.jobTimeoutSeconds;
  function expire(isAtMax: boolean): void {
    const [after, setting] = isAtMax ? [maxSeconds, "job_timeout"] : [seconds, `The server's "timeout"`];
    const message = `The call to server "${server.name}" timed out after ${after} s, and was stopped. It may have had an effect. ${setting} sets the limit.`;
    caller.abort(new Failure("timeout", message));
  }
  return new Deadline(seconds * 1000, expire, maxSeconds * 1000);
}

/**
 * Lets progress restart the clock. A server reports it only when asked, so a call with no `_meta` is
 * given a token. One that has `_meta` is passed on as its client wrote it.
 */
function renewing(
  deadline: Deadline,
  params: JsonObject,
  caller: CallerChannel,
): { params: JsonObject; line: CallerChannel } {
  const isOurs = Object.keys(objectOf(params._meta)).length === 0;
  const line: CallerChannel = {
    signal: caller.signal,
    ask: (round, signal) => caller.ask(round, signal),
    notify(notification) {
      const isProgress = notification.method === "notifications/progress";
      if (isProgress) deadline.renew();
      if (!isOurs || !isProgress) caller.notify(notification);
    },
  };
  return { params: isOurs ? { ...params, _meta: { progressToken: 0 } } : params, line };
}
