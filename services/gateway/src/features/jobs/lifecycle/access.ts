import { Failure } from "@toolyard/base";
import { allowsTool } from "@toolyard/catalog";
import { isAdmin, owns, type Principal } from "../../../core/identity/principal.ts";
import { hasFilters } from "../../../core/identity/profiles.ts";
import { profilesForServer } from "../../../core/servers/views/profiles-for-server.ts";
import type { JobContext } from "./context.ts";
import type { Job } from "./job.ts";

/** A token with a narrow profile does not see what its owner's other tokens have run. */
export function maySee(
  { servers }: JobContext,
  principal: Principal,
  { owner, server, originalName, isBuiltIn }: Job,
): boolean {
  if (isAdmin(principal)) return true;
  // A script may have used any of the rights of its own token.
  if (isBuiltIn) return owns(principal, owner);
  const entry = servers.find(server)?.entry;
  const profiles = (entry && profilesForServer(entry, principal, principal.profiles)) ?? principal.profiles;
  // Another token's job has not passed this one's filters and rules.
  if (profiles.some((profile) => hasFilters(profile) || profile.rules) && !owns(principal, owner))
    return false;
  return (
    owner.id === principal.id &&
    profiles.every((profile) => allowsTool(profile, servers.namesOf(server))(originalName))
  );
}

/** Someone else's job looks like one that does not exist. */
export async function getJob(context: JobContext, principal: Principal, id: string): Promise<Job> {
  const job = await context.records.find(id);
  if (job && maySee(context, principal, job)) return job;
  throw noSuchJob();
}

export function noSuchJob(): Failure {
  return new Failure("not_found", "There is no such job. It may have expired (job_retention).");
}
