import { Failure, isFailure, type JsonObject } from "@toolyard/base";
import type { Approvers } from "@toolyard/config";
import { NotRun } from "@toolyard/dispatch";
import { withStoreFailure } from "@toolyard/store";
import type { FileChange } from "@toolyard/tunnel";

/** How a call ended. */
export type Outcome = { type: "result"; result: JsonObject } | NeedsApproval | Unsuccessful;

/** Nothing has run, and nothing will until the call has the approval with this key. */
export interface NeedsApproval {
  type: "needs_approval";
  approvalKey: string;
  reviewer: "person" | "guardian";
  /** Who may decide, if the profile that asks for the approval names them. */
  approvers?: Approvers;
  /** Completes "It needs approval, because …". */
  why: string;
  /** What a node says that it would do. */
  action?: JsonObject;
  /** What a node would do to a file. The caller must not be shown it. */
  change?: FileChange;
  /** The request in the inbox, for a job, which waits for the decision outside the pipeline. */
  approvalId?: string;
}

/** `not_run` means that the server certainly saw nothing, and that the same call may work later. */
interface Unsuccessful {
  type: "not_run" | "failed";
  error: unknown;
}

export function failed(error: unknown): Unsuccessful {
  return { type: error instanceof NotRun || isFailure(error, "overloaded") ? "not_run" : "failed", error };
}

/** For the edge of the gateway, where an error becomes a JSON-RPC error or an HTTP problem. */
export function resultOrThrow(outcome: Outcome): JsonObject {
  if (outcome.type === "result") return outcome.result;
  if (outcome.type !== "needs_approval") throw outcome.error;
  throw new Failure("forbidden", `This needs approval, because ${outcome.why}. Nothing was run.`);
}

/** The outcome's name in the log, the metrics and the audit log. */
export function outcomeName(outcome: Outcome): string {
  if (outcome.type === "result") return outcome.result.isError ? "tool_error" : "ok";
  if (outcome.type === "needs_approval") return outcome.type;
  const error = withStoreFailure(outcome.error);
  return error instanceof Failure ? error.kind : "server_error";
}
