import { z } from "@hono/zod-openapi";
import { type JsonObject, rounded } from "@toolyard/base";
import type { AuditEvent } from "../../core/identity/audit.ts";
import type { Account } from "../../core/identity/principal.ts";
import type { Problem } from "../../inbound/http/problems.ts";

export const JOB_STATUSES = ["queued", "running", "succeeded", "failed", "cancelled", "interrupted"] as const;

export type JobStatus = (typeof JOB_STATUSES)[number];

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
  /** Whether `tool` is the server's own name for the tool. Links in the result are then not rewritten. */
  isUnqualified: boolean;
  /** A digest of the submission, to tell a retry from another use of its idempotency key. */
  digest: string;
  /** The size of its arguments. */
  bytes: number;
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
  progress?: Progress;
  hasResult?: boolean;
  problem?: Problem;
}

export type JobOutcome = { result: JsonObject } | { problem: Problem };

export function isFinished({ status }: Job): boolean {
  return status !== "queued" && status !== "running";
}

export function statusAfter(outcome: JobOutcome): JobStatus {
  if ("result" in outcome) return outcome.result.isError ? "failed" : "succeeded";
  return ["interrupted", "outcome_unknown"].includes(outcome.problem.code) ? "interrupted" : "failed";
}

export function auditFieldsOf(job: Job): Pick<AuditEvent, "server" | "subject" | "details"> {
  return { server: job.server, subject: job.originalName, details: { job: job.id } };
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
