import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table } from "../../output/print.ts";

/** The gateway validates the status and the limit. */
type ListFlags = ClientFlags & { status?: ShownJob["status"]; limit?: string };

export async function list(flags: ListFlags): Promise<void> {
  const query = { status: flags.status, limit: flags.limit };
  const { jobs, more } = await withApi(flags, (api) => bodyOf(api.jobs.$get({ query })));
  if (flags.json) return printJson({ jobs, more });
  if (jobs.length === 0) return print('No jobs. Start one with "toolyard mcp run --detach".');
  const rows = jobs.map((job) => [
    job.id,
    job.status,
    job.server,
    job.tool,
    job.owner,
    job.createdAt,
    progressText(job),
  ]);
  print(table([["ID", "STATUS", "SERVER", "TOOL", "OWNER", "CREATED", "PROGRESS"], ...rows]));
  if (more) printStderr("\nThere are older jobs. --limit shows more.");
}

export async function cancel(id: string, flags: ClientFlags): Promise<void> {
  const { status } = await withApi(flags, (api) => bodyOf(api.jobs[":id"].cancel.$post(jobIdParam(id))));
  if (status !== "cancelled") throw new Error(`The job had already ended as ${status}.`);
  print("Cancelled.");
}

/** Validates the id, which Hono's client would put into the URL as it is. */
export function jobIdParam(id: string): { param: { id: string } } {
  if (/^\w+$/.test(id.trim())) return { param: { id: id.trim() } };
  throw new UsageError(`"${id}" is not a job's id. "toolyard job list" shows them.`);
}

export function progressText({ progress: reported }: Pick<ShownJob, "progress">): string {
  if (!reported) return "";
  const { progress, total, message = "" } = reported;
  return `${total === undefined ? progress : `${progress}/${total}`} ${message}`.trimEnd();
}
