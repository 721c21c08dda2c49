import { z } from "@hono/zod-openapi";
import type { JsonObject } from "@toolyard/base";
import { isoTime } from "../../inbound/http/iso-time.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import { Problem, problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply } from "../../inbound/http/routes.ts";
import { JOB_STATUSES, type Job, Progress } from "./job.ts";
import type { Jobs } from "./jobs.ts";
import type { JobRecords } from "./records.ts";
import type { JobStreams } from "./streams.ts";

const JobSchema = z
  .object({
    id: z.string(),
    status: z.enum(JOB_STATUSES),
    tool: z.string(),
    server: z.string(),
    owner: z.string(),
    createdAt: z.iso.datetime(),
    startedAt: z.iso.datetime().optional(),
    endedAt: z.iso.datetime().optional(),
    progress: Progress.optional().describe("The last that the tool reported."),
    approval: z.string().optional().describe("The approval that it waits for, or that ended it."),
    result: AnyObject.optional().describe("The MCP result, if the tool gave one. Lists leave it out."),
    problem: Problem.optional().describe("Why the job failed or was interrupted with no result."),
  })
  .openapi("Job");

export type ShownJob = z.infer<typeof JobSchema>;

const oneJob = {
  scope: "call" as const,
  request: { params: z.object({ id: z.string() }) },
  responses: jsonReply(200, JobSchema, "The job"),
};

const submitJob = apiRoute("post", "/jobs", {
  summary: "Call a tool in the background",
  scope: "call",
  request: {
    headers: z.object({
      "idempotency-key": z
        .string()
        .min(1)
        .max(255)
        .optional()
        .describe("A retry with the same key gets the same job."),
    }),
    body: jsonBody(
      z.strictObject({
        tool: z.string(),
        arguments: AnyObject.optional(),
        server: z.string().optional().describe("Makes `tool` this server's own name for it."),
      }),
      "The call",
    ),
  },
  responses: jsonReply(202, JobSchema, "The job, which is stored"),
});

const listJobs = apiRoute("get", "/jobs", {
  summary: "List your jobs; for an admin, everyone's",
  scope: "call",
  request: {
    query: z.object({
      status: z.enum(JOB_STATUSES).optional(),
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      before: z.string().optional().describe("The id of the last job on the previous page."),
    }),
  },
  responses: jsonReply(
    200,
    z.object({ jobs: z.array(JobSchema), more: z.boolean() }),
    "The jobs, newest first",
  ),
});

const getJob = apiRoute("get", "/jobs/{id}", { ...oneJob, summary: "Show a job, with its result" });

const cancelJob = apiRoute("post", "/jobs/{id}/cancel", {
  ...oneJob,
  summary: "Cancel a job; one that is over stays as it is",
});

const followJob = apiRoute("get", "/jobs/{id}/events", {
  ...oneJob,
  summary: "Follow a job until it is over",
  responses: {
    200: {
      description: "The job as it is now, and after each change",
      content: { "text/event-stream": { schema: z.string() } },
    },
    ...problems,
  },
});

export function jobRoutes(jobs: Jobs, records: JobRecords, streams: JobStreams) {
  const showWithResult = async (job: Job): Promise<ShownJob> => show(job, await records.resultOf(job));
  return createRoutes()
    .openapi(submitJob, async (c) => {
      const { arguments: args = {}, ...call } = c.req.valid("json");
      const idempotencyKey = c.req.valid("header")["idempotency-key"];
      const { principal, baseUrl, requestId } = c.var;
      const submission = { ...call, arguments: args, idempotencyKey };
      const job = await jobs.submit(principal, submission, { signal: c.req.raw.signal, baseUrl, requestId });
      return c.json(show(job), 202, { location: `/api/v1/jobs/${job.id}` });
    })
    .openapi(listJobs, async (c) => {
      const { items, next } = await jobs.list(c.var.principal, c.req.valid("query"));
      return c.json({ jobs: items.map((job) => show(job)), more: next !== undefined }, 200);
    })
    .openapi(getJob, async (c) =>
      relayJson(c, await showWithResult(await jobs.get(c.var.principal, c.req.valid("param").id))),
    )
    .openapi(cancelJob, async (c) =>
      relayJson(c, await showWithResult(await jobs.cancel(c.var.principal, c.req.valid("param").id))),
    )
    .openapi(followJob, async (c) =>
      streams.open(c, (await jobs.get(c.var.principal, c.req.valid("param").id)).id, showWithResult),
    );
}

function show(job: Job, result?: JsonObject): ShownJob {
  const { id, status, tool, server, owner, createdAt, startedAt, endedAt, progress, approval, problem } = job;
  return {
    id,
    status,
    tool,
    server,
    owner: owner.name,
    createdAt: isoTime(createdAt),
    startedAt: isoTime(startedAt),
    endedAt: isoTime(endedAt),
    progress,
    approval,
    result,
    problem,
  };
}
