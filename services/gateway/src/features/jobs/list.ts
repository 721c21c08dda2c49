import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Page } from "@toolyard/store";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import { TimeFilter } from "../../inbound/http/time-filter.ts";
import { maySee } from "./lifecycle/access.ts";
import type { JobContext } from "./lifecycle/context.ts";
import { FINISHED, JOB_STATUSES, type Job } from "./lifecycle/job.ts";
import { indexFor } from "./lifecycle/records.ts";

/** A page ends once a search has passed over this many jobs, however few matched. */
const MAX_SKIPPED = 5000;

export const JobQuery = z.object({
  status: z.enum([...JOB_STATUSES, "finished"]).optional(),
  user: z.string().optional(),
  client: z.string().optional().describe("Part of a client's name, or its whole address."),
  server: z.string().optional(),
  tool: z.string().optional().describe("As it was submitted, by its own name, or as server/tool."),
  since: TimeFilter.optional().describe("Of the submission."),
  until: TimeFilter.optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  before: z.string().optional().describe("The previous page's `next`, or the id of its last job."),
});

type JobQuery = z.infer<typeof JobQuery>;

/** Newest first. The page's `next` is a job's id. */
export async function listJobs(
  context: JobContext,
  principal: Principal,
  query: JobQuery,
): Promise<Page<Job>> {
  const { status, user, limit, before } = query;
  const { records, users } = context;
  const last = before === undefined ? undefined : await records.find(before);
  if (before !== undefined && !(last && maySee(context, principal, last)))
    throw new Failure("invalid", "before: there is no such job. It may have expired.");
  // A service, a start-up token and a user who has been removed are known only by the name on their jobs.
  const owner = isAdmin(principal) ? user && (await users.findByName(user))?.id : principal.id;
  const indexes = (status === "finished" ? FINISHED : [status]).map((each) =>
    indexFor({ owner: owner || undefined, status: each }),
  );
  const [[index] = indexFor({})] = indexes;
  const since = query.since ? Date.parse(query.since) : 0;
  const until = query.until ? Math.max(0, Date.parse(query.until)) : Number.POSITIVE_INFINITY;
  const start = last && last.createdAt < until ? last : undefined;
  const after = start ? records.jobs.cursorOf(start) : query.until && records.jobs.cursorAt(until);

  const items: Job[] = [];
  let skipped = 0;
  const values = indexes.map(([, value]) => value);
  for await (const job of records.jobs.find(
    index,
    values,
    { newestFirst: true, after },
    Math.min(limit, 100) + 1,
  )) {
    if (job.createdAt < since) break;
    if (!maySee(context, principal, job)) continue;
    if (!matches(job, query)) {
      if (++skipped === MAX_SKIPPED) return { items, next: job.id };
    } else if (items.length === limit) return { items, next: items.at(-1)?.id };
    else items.push(job);
  }
  return { items };
}

function matches({ owner, server, tool, originalName }: Job, query: JobQuery): boolean {
  const isAnyOf = (typed: string | undefined, ...names: Array<string | undefined>): boolean =>
    !typed || names.some((name) => name?.toLowerCase() === typed.toLowerCase());
  const { client = "" } = query;
  return (
    isAnyOf(query.user, owner.name) &&
    isAnyOf(query.server, server) &&
    isAnyOf(query.tool, tool, originalName, `${server}/${originalName}`) &&
    (isAnyOf(client, owner.address) || (owner.client ?? "").toLowerCase().includes(client.toLowerCase()))
  );
}
