import { z } from "@hono/zod-openapi";
import { type JsonObject, type PackedError, rounded } from "@toolyard/base";
import type { Question } from "@toolyard/mcp";
import type { Charge } from "@toolyard/store";
import { type TraceContext, traceIdOf } from "@toolyard/telemetry";
import type { ApprovalWait } from "../../../core/calls/call.ts";
import type { AuditEvent } from "../../../core/identity/audit.ts";
import type { Account } from "../../../core/identity/principal.ts";
import type { Profile } from "../../../core/identity/profiles.ts";
import type { RouteOptions } from "../../../core/servers/views/view.ts";
import type { Problem } from "../../../inbound/http/problems.ts";
import type { ConversationState } from "./conversation-state.ts";

export const JOB_STATUSES = ["queued", "running", "succeeded", "failed", "cancelled", "interrupted"] as const;

export type JobStatus = (typeof JOB_STATUSES)[number];

export const FINISHED: JobStatus[] = ["succeeded", "failed", "cancelled", "interrupted"];

export const Progress = z.object({
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
});
export type Progress = z.infer<typeof Progress>;

/** A job's record in the store. Its arguments and its result are kept apart, since they can be large. */
export interface Job {
  id: string;
  owner: Account;
  /** The tool's name, as it was submitted. */
  tool: string;
  server: string;
  originalName: string;
  /** The node's key, if `server` is a node. It keeps the job from running on a later node of the same name. */
  node?: string;
  /** Its server's fingerprint at submission. An approval holds for no other. */
  fingerprint?: string;
  /** Whether `tool` is the server's own name for the tool. Links in the result are then not rewritten. */
  isUnqualified: boolean;
  /** A digest of the submission, to tell a retry from another use of its idempotency key. */
  digest: string;
  /** The person whose storage quota it counts against, if that is not `owner.id`. */
  person?: string;
  /** What its record and its outcome were charged to that quota. */
  charges?: Charge[];
  /** What its arguments were charged, until they are dropped at its end. */
  argumentsCharge?: Charge;
  /** The start of its arguments as JSON, with secrets masked. It outlasts the arguments. */
  argumentsPreview?: string;
  /** Whether `charges` covers its output. */
  isOutputCharged?: boolean;
  /** Why the last attempt could not start it. */
  notRunReason?: string;
  timeoutSeconds: number;
  status: JobStatus;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  /** The id of the attempt that started the job. */
  attempt?: string;
  /** The address at which any gateway can rejoin the job on its worker. Absent if it runs in a gateway. */
  place?: string;
  /** The id of the approval that the job waits for. */
  approval?: string;
  /** Keys of the approvals already granted for this job. */
  approved?: string[];
  /** What its owner's profiles did to results when it started, for a gateway that rejoins it. */
  filters?: Array<Pick<Profile, "name" | "filters" | "approvers" | "max_result_tokens">>;
  /** Whether its tool is one of the gateway's own, such as `tool_script`. */
  isBuiltIn?: boolean;
  /** The span of its submission, which its attempts continue. */
  trace?: TraceContext;
  /** Present if an MCP client has it as a task. */
  task?: TaskOrigin;
  /** Whether its server has made a task of the call. */
  isServerTask?: boolean;
  /** Present if it is a call that outlasted its request, with the approval that the call now waits for. */
  detached?: { wait?: ApprovalWait };
  questions?: JobQuestion[];
  updatedAt?: number;
  progress?: Progress;
  hasResult?: boolean;
  resultBytes?: number;
  problem?: Problem;
}

/** What a task keeps of the request that made it. */
export interface TaskOrigin {
  route: RouteOptions;
  affinity: string;
  capabilities: JsonObject;
  state?: ConversationState;
  /** The request's `_meta`. */
  meta: JsonObject;
  readOnly?: boolean;
  /** How long the job is kept after its end, if that is less than `job_retention`. */
  keepMs: number;
}

/** A question of the job's server. It is kept, with its reply, until the attempt has passed that on. */
export interface JobQuestion {
  id: string;
  /** The server's own key for it, which need not be unique within the job. */
  key: string;
  question: Question;
  /** Whether an MCP client has been told that there is a question, or been sent it. */
  delivery?: "reported" | "sent";
  reply?: { answer: JsonObject } | { error: PackedError };
}

export type JobOutcome = { result: JsonObject } | { problem: Problem };

export function personOf({ person, owner }: Job): string {
  return person ?? owner.id;
}

export function quotaAccountOf(job: Job): { person: string; pool: "jobs" } {
  return { person: personOf(job), pool: "jobs" };
}

export function isFinished({ status }: Job): boolean {
  return status !== "queued" && status !== "running";
}

export function openQuestionsOf({ questions = [] }: Job): JobQuestion[] {
  return questions.filter(({ reply }) => !reply);
}

export function statusAfter(outcome: JobOutcome): JobStatus {
  if ("result" in outcome) return outcome.result.isError ? "failed" : "succeeded";
  return ["interrupted", "outcome_unknown"].includes(outcome.problem.code) ? "interrupted" : "failed";
}

export function auditFieldsOf(job: Job): Pick<AuditEvent, "server" | "subject" | "details" | "traceId"> {
  const { id, server, originalName, trace } = job;
  return { server, subject: originalName, details: { job: id }, traceId: traceIdOf(trace) };
}

const MAX_MESSAGE_LENGTH = 1000;

/** The part of a server's progress notification that a job keeps. */
export function progressOf({ message, ...figures }: JsonObject = {}): Progress | undefined {
  const [progress, total] = [figures.progress, figures.total].map(rounded);
  if (typeof progress !== "number") return undefined;
  return {
    progress,
    ...(typeof total === "number" && { total }),
    ...(typeof message === "string" && { message: message.slice(0, MAX_MESSAGE_LENGTH) }),
  };
}
