import { Failure, isFailure, type JsonObject, messageOf } from "@toolyard/protocol";
import type { Parts } from "../parts.ts";
import { invite } from "../sign-in/locked.ts";
import { Deadline } from "./deadline.ts";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";

/** Sends the call on its way, under the one deadline that governs every layer below. */
export async function dispatch(
  parts: Parts,
  request: Request,
  target: Target,
  headers: Record<string, string> | undefined,
  deadline = deadlineOf(parts, request, target),
): Promise<JsonObject> {
  const { principal, view, method, caller, pinned, job } = request;
  const { server, params } = target;
  const { requestId, affinity, capabilities, logLevel, retries } = caller;
  const call = {
    server,
    method,
    params,
    requestId,
    affinity,
    pinned,
    capabilities,
    logLevel,
    retries,
    headers,
  };
  // A job's clock starts when its turn has come.
  if (!job) deadline.start();
  const started = performance.now();
  try {
    return await parts.dispatcher.call(call, caller, job?.durable);
  } catch (error) {
    throw isFailure(error, "sign_in_needed")
      ? invite(principal, server, messageOf(error), view.route.baseUrl)
      : error;
  } finally {
    deadline.stop();
    const { durations, labelOf } = parts.meters;
    if (!job) durations.observe({ server: labelOf(server) }, (performance.now() - started) / 1000);
  }
}

export function deadlineOf({ settings }: Parts, { caller, job }: Request, { server }: Target): Deadline {
  if (job) return job.deadline;
  const seconds = server.timeoutSeconds ?? settings.timeoutSeconds;
  return new Deadline(seconds * 1000, () => {
    const message = `The call to server "${server.name}" timed out after ${seconds} s, and was stopped. It may have had an effect. The server's "timeout" sets the limit.`;
    caller.abort(new Failure("timeout", message));
  });
}
