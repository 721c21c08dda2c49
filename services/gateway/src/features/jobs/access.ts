import { Failure } from "@toolyard/base";
import { allowsTool } from "@toolyard/catalog";
import type { Page } from "@toolyard/store";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import { profilesForServer } from "../../core/servers/views/profiles-for-server.ts";
import type { JobContext } from "./context.ts";
import type { Job, JobStatus } from "./job.ts";
import { indexFor } from "./records.ts";

/** A token with a narrow profile does not see what its owner's other tokens have run. */
export function maySee(
  { servers }: JobContext,
  principal: Principal,
  { owner, server, originalName }: Job,
): boolean {
  if (isAdmin(principal)) return true;
  const entry = servers.find(server)?.entry;
  const profiles = (entry && profilesForServer(entry, principal, principal.profiles)) ?? principal.profiles;
  return (
    owner.id === principal.id &&
    profiles.every((profile) => allowsTool(profile, servers.namesOf(server))(originalName))
  );
}

/** Someone else's job looks like one that does not exist. */
export async function getJob(context: JobContext, principal: Principal, id: string): Promise<Job> {
  const job = await context.records.find(id);
  if (job && maySee(context, principal, job)) return job;
  throw new Failure("not_found", "There is no such job. It may have expired (job_retention).");
}

/** Newest first. `before` is the id of the last job on the previous page. */
export async function listJobs(
  context: JobContext,
  principal: Principal,
  { status, limit, before }: { status?: JobStatus; limit: number; before?: string },
): Promise<Page<Job>> {
  const { records } = context;
  const where = (job: Job): boolean => maySee(context, principal, job);
  const last = before === undefined ? undefined : await records.find(before);
  if (before !== undefined && !(last && where(last)))
    throw new Failure("invalid", "before: there is no such job. It may have expired.");
  const index = indexFor({ owner: isAdmin(principal) ? undefined : principal.id, status });
  return records.jobs.page(...index, {
    limit,
    where,
    newestFirst: true,
    after: last && records.jobs.cursorOf(last),
  });
}
