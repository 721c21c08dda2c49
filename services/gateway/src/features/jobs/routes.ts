import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Context } from "hono";
import { owns } from "../../core/identity/principal.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { relayJson, ToolArguments } from "../../inbound/http/json.ts";
import { problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { ElicitationReply } from "../../inbound/schemas/elicitation-reply.ts";
import { getJob } from "./lifecycle/access.ts";
import type { JobContext } from "./lifecycle/context.ts";
import type { Job } from "./lifecycle/job.ts";
import type { Jobs } from "./lifecycle/jobs.ts";
import { replyToQuestions } from "./lifecycle/questions.ts";
import { cancelJob, cancelJobs, deleteJob, deleteJobs } from "./lifecycle/removal.ts";
import { JobSchema, type ShownJob, showJob } from "./lifecycle/shown-job.ts";
import { JobQuery, listJobs } from "./list.ts";
import type { JobStreams } from "./streams.ts";

export type { ShownJob };

const oneJob = {
  scope: "call" as const,
  request: { params: z.object({ id: z.string() }) },
  responses: jsonReply(200, JobSchema, "The job"),
};

const submit = apiRoute("post", "/jobs", {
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
        arguments: ToolArguments.optional(),
        server: z.string().optional().describe("Makes `tool` this server's own name for it."),
      }),
      "The call",
    ),
  },
  responses: jsonReply(202, JobSchema, "The job, which is stored"),
});

const list = apiRoute("get", "/jobs", {
  summary: "List your jobs; for an admin, everyone's",
  scope: "call",
  request: { query: JobQuery },
  responses: jsonReply(
    200,
    z.object({
      jobs: z.array(JobSchema),
      more: z.boolean(),
      next: z.string().optional().describe("The `before` of the next page. A search may end a page early."),
    }),
    "The jobs, newest first",
  ),
});

const get = apiRoute("get", "/jobs/{id}", { ...oneJob, summary: "Show a job, with its result" });

const cancel = apiRoute("post", "/jobs/{id}/cancel", {
  ...oneJob,
  summary: "Cancel a job; one that is over stays as it is",
});

const remove = apiRoute("delete", "/jobs/{id}", {
  ...oneJob,
  summary: "Delete a finished job, with its result",
  responses: noContent("It is deleted"),
});

const answer = apiRoute("post", "/jobs/{id}/questions/{question}", {
  summary: "Answer a question that a job's server has asked",
  scope: "call",
  request: { params: z.object({ id: z.string(), question: z.string() }), body: jsonBody(ElicitationReply) },
  responses: noContent("The server is being sent it"),
});

const manyJobs = {
  scope: "call" as const,
  request: {
    body: jsonBody(
      z.union(
        [z.strictObject({ user: z.string().min(1) }), z.strictObject({ all: z.literal(true) })],
        'must be { "user": NAME } or { "all": true }',
      ),
      "One owner's jobs, or all that you can list",
    ),
  },
  responses: jsonReply(200, z.object({ jobs: z.number() }), "How many jobs it was"),
};

const cancelMany = apiRoute("post", "/jobs/cancel", { ...manyJobs, summary: "Cancel unfinished jobs" });

const removeMany = apiRoute("post", "/jobs/delete", { ...manyJobs, summary: "Delete finished jobs" });

const follow = apiRoute("get", "/jobs/{id}/events", {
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

export function jobRoutes(jobs: Jobs, context: JobContext, streams: JobStreams) {
  const jobOf = (c: Context<AppEnv>): Promise<Job> =>
    getJob(context, c.var.principal, c.req.param("id") ?? "");
  const show = (job: Job): ShownJob => showJob(job, context.servers);
  const ownerIn = (body: { user: string } | { all: true }): string | undefined =>
    "user" in body ? body.user : undefined;
  async function showWithResult(c: Context<AppEnv>, job: Job): Promise<ShownJob> {
    c.var.memory.reserve(job.resultBytes ?? 0);
    const { records } = context;
    const output = job.hasResult || job.status === "queued" ? undefined : await records.outputs.read(job);
    return { ...show(job), output, result: await records.resultOf(job) };
  }
  return createRoutes()
    .openapi(submit, async (c) => {
      const { arguments: args = {}, ...call } = c.req.valid("json");
      const idempotencyKey = c.req.valid("header")["idempotency-key"];
      const { principal, baseUrl, requestId } = c.var;
      const submission = { ...call, arguments: args, idempotencyKey };
      const job = await jobs.submit(principal, submission, { signal: c.req.raw.signal, baseUrl, requestId });
      return c.json(show(job), 202, { location: `/api/v1/jobs/${job.id}` });
    })
    .openapi(list, async (c) => {
      const { items, next } = await listJobs(context, c.var.principal, c.req.valid("query"));
      return c.json({ jobs: items.map(show), more: next !== undefined, next }, 200);
    })
    .openapi(get, async (c) => relayJson(c, await showWithResult(c, await jobOf(c))))
    .openapi(cancel, async (c) =>
      relayJson(c, await showWithResult(c, await cancelJob(context, c.var.principal, await jobOf(c)))),
    )
    .openapi(remove, async (c) => {
      await deleteJob(context, c.var.principal, await jobOf(c));
      return c.body(null, 204);
    })
    .openapi(answer, async (c) => {
      const job = await jobOf(c);
      if (!owns(c.var.principal, job.owner))
        throw new Failure(
          "forbidden",
          "Only a job's owner can answer its questions, in person or with the token that started it.",
        );
      const replies = new Map([[c.req.valid("param").question, { answer: c.req.valid("json") }]]);
      if ((await replyToQuestions(context.records, job.id, replies)) === 0)
        throw new Failure("not_found", "That question is no longer waiting for an answer.");
      return c.body(null, 204);
    })
    .openapi(cancelMany, async (c) =>
      c.json({ jobs: await cancelJobs(context, c.var.principal, ownerIn(c.req.valid("json"))) }, 200),
    )
    .openapi(removeMany, async (c) =>
      c.json({ jobs: await deleteJobs(context, c.var.principal, ownerIn(c.req.valid("json"))) }, 200),
    )
    .openapi(follow, async (c) => streams.open(c, (await jobOf(c)).id, (job) => showWithResult(c, job)));
}
