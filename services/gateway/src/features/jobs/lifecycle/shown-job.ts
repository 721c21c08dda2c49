import { z } from "@hono/zod-openapi";
import { bounded, sizeOf } from "@toolyard/base";
import { argumentsText } from "../../../core/calls/audit-texts.ts";
import type { Servers } from "../../../core/servers/state/servers.ts";
import { isoTime } from "../../../inbound/http/iso-time.ts";
import { AnyObject } from "../../../inbound/http/json.ts";
import { Problem } from "../../../inbound/http/problems.ts";
import { isFinished, JOB_STATUSES, type Job, openQuestionsOf, Progress } from "./job.ts";

const MAX_PREVIEW_LENGTH = 1000;
/** Larger arguments would take too long to mask. */
const MAX_PREVIEWED_BYTES = 64 * 1024;

export const JobSchema = z
  .object({
    id: z.string(),
    status: z.enum(JOB_STATUSES),
    tool: z.string(),
    server: z.string(),
    originalName: z.string().describe("The server's own name for the tool."),
    owner: z.string(),
    client: z.string().optional().describe("The User-Agent that submitted it."),
    address: z.string().optional().describe("The IP address that it was submitted from."),
    arguments: z.string().optional().describe("Their JSON, masked and perhaps cut."),
    waitingReason: z
      .string()
      .optional()
      .describe("Why a queued job has not started, or what a running one waits for."),
    output: z
      .string()
      .optional()
      .describe("Its progress messages so far, until it has a result. Lists leave it out."),
    createdAt: z.iso.datetime(),
    startedAt: z.iso.datetime().optional(),
    endedAt: z.iso.datetime().optional(),
    progress: Progress.optional().describe("The last that the tool reported."),
    questions: z
      .array(z.object({ id: z.string(), method: z.string(), params: AnyObject.optional() }))
      .optional()
      .describe("What its server has asked, and waits for its owner to answer."),
    approval: z.string().optional().describe("The approval that it waits for, or that ended it."),
    result: AnyObject.optional().describe("The MCP result, if the tool gave one. Lists leave it out."),
    problem: Problem.optional().describe("Why the job failed or was interrupted with no result."),
  })
  .openapi("Job");

export type ShownJob = z.infer<typeof JobSchema>;

export function previewOf(args: unknown, secrets: string[]): string {
  const bytes = sizeOf(args);
  return bytes > MAX_PREVIEWED_BYTES
    ? `(${bytes} bytes)`
    : bounded(argumentsText(args, secrets), MAX_PREVIEW_LENGTH);
}

/** A job as lists show it, with no result and no output. */
export function showJob(job: Job, servers: Servers): ShownJob {
  const { id, status, tool, server, originalName, owner, progress, approval, problem } = job;
  const questions = openQuestionsOf(job).map(({ id, question: { method, params } }) => ({
    id,
    method,
    params,
  }));
  return {
    id,
    status,
    tool,
    server,
    originalName,
    owner: owner.name,
    client: owner.client,
    address: owner.address,
    arguments: job.argumentsPreview,
    waitingReason: waitingReasonOf(job, servers),
    createdAt: isoTime(job.createdAt),
    startedAt: isoTime(job.startedAt),
    endedAt: isoTime(job.endedAt),
    progress,
    questions: questions.length > 0 ? questions : undefined,
    approval: approval ?? (isFinished(job) ? undefined : job.detached?.wait?.approval),
    problem,
  };
}

export function waitingReasonOf(job: Job, servers: Servers): string | undefined {
  const { status, approval, detached, server, node, notRunReason } = job;
  if (isFinished(job)) return undefined;
  if (approval || detached?.wait) return "It waits for approval.";
  if (status === "running")
    return openQuestionsOf(job).length > 0 ? "It waits for an answer to its server's question." : undefined;
  if (notRunReason) return `It could not start, and is tried again. ${notRunReason}`;
  if (servers.find(server)?.state === "down")
    return node ? `Node "${server}" is offline.` : `Server "${server}" is down.`;
  return `It waits for its turn on "${server}".`;
}
