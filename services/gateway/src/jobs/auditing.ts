import type { Deed } from "../audit/audit-log.ts";
import type { Parts } from "../parts.ts";
import { admit, type Request } from "../pipeline/pipeline.ts";
import { deedOf, outcomeOf } from "../pipeline/record.ts";
import { resolve, type Target } from "../pipeline/resolve.ts";
import type { Ending, Job } from "./job.ts";

/** Takes a submission through the steps that come before a call, and notes how that went. */
export async function admitJob(parts: Parts, request: Request, id: string): Promise<Target> {
  const started = performance.now();
  let target: Target | undefined;
  try {
    target = await resolve(parts, request);
    await admit(parts, request, target);
    const deed = deedOf(parts, request, { target, started, ending: { result: {} } });
    parts.audit.note(request.principal, { ...deed, action: "job.submit", details: { job: id } });
    return target;
  } catch (error) {
    parts.audit.note(request.principal, {
      ...deedOf(parts, request, { target, started, ending: { error } }),
      action: "job.submit",
    });
    throw error;
  }
}

export function noteEnd({ audit, servers, meters }: Parts, job: Job, ending: Ending): void {
  const outcome = "problem" in ending ? ending.problem.code : outcomeOf(ending);
  const { startedAt, endedAt = 0 } = job;
  const server = meters.labelOf(servers.find(job.server)?.entry.config ?? { name: "" });
  meters.calls.inc({ server, method: "tools/call", outcome });
  audit.note(job.owner, {
    ...aboutJob(job),
    action: "tools/call",
    outcome,
    ms: startedAt ? endedAt - startedAt : 0,
  });
}

export function aboutJob({ id, server, originalName }: Job): Pick<Deed, "server" | "subject" | "details"> {
  return { server, subject: originalName, details: { job: id } };
}
