import { Failure, isFailure, type JsonObject, stringOf, unmarkJson } from "@toolyard/base";
import { maskText, maskValue } from "@toolyard/config";
import { withStoreFailure } from "@toolyard/store";
import { levelOf } from "@toolyard/telemetry";
import type { Deed } from "../audit/audit-log.ts";
import type { Parts } from "../parts.ts";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";

const MAX_SUBJECT_LENGTH = 500;

export interface Course {
  /** Absent if the call was refused before it had one. */
  target?: Target;
  started: number;
  ending: { result: JsonObject } | { error: unknown };
}

/** Notes how a call went: in the logs and metrics, and in its server's health. Results are never noted. */
export function record(parts: Parts, request: Request, course: Course): void {
  const { principal, view, method, job } = request;
  const { target, ending } = course;
  const tracker = target && view.find(target.server.name)?.tracker;
  if ("result" in ending) tracker?.witness(true);
  else if (isFailure(ending.error, "unavailable")) tracker?.witness(false);

  const deed = deedOf(parts, request, course);
  const { requestId, server, subject, outcome, ms } = deed;
  parts.log[job ? "debug" : levelOf(outcome)](
    { requestId, principal: principal.name, server, method, subject, outcome, ms },
    "call",
  );
  // A job may be tried many times, and is noted when it is submitted and when it ends.
  if (job) return;
  const { calls, labelOf } = parts.meters;
  // With no target, the method too is whatever the caller sent.
  calls.inc(
    target ? { server: labelOf(target.server), method, outcome } : { server: "", method: "", outcome },
  );
  if (method !== "completion/complete" && method !== "resources/list") parts.audit.note(principal, deed);
}

export function deedOf(
  { settings }: Parts,
  { view, method, params, caller }: Request,
  { target, started, ending }: Course,
): Deed {
  const subject = (target?.subject ?? stringOf(params.name ?? params.uri)).slice(0, MAX_SUBJECT_LENGTH);
  const hasArguments = settings.audit.recordsArguments && params.arguments !== undefined;
  return {
    action: method,
    requestId: caller.requestId,
    server: target?.server.name ?? view.only,
    // A URI may hold a password or a signature.
    subject: method === "resources/read" ? maskText(subject, view.secrets) : subject,
    outcome: outcomeOf(ending),
    ms: Math.round(performance.now() - started),
    arguments: hasArguments ? unmarkJson(maskValue(params.arguments, view.secrets)) : undefined,
  };
}

export function outcomeOf(ending: Course["ending"]): string {
  if ("result" in ending) return ending.result.isError ? "tool_error" : "ok";
  const error = withStoreFailure(ending.error);
  return error instanceof Failure ? error.kind : "server_error";
}
