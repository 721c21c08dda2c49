import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { timeOf } from "../../options/time.ts";
import { UsageError } from "../../output/exit.ts";
import { pluralise, print, printJson, printStderr, table } from "../../output/print.ts";

/** The gateway validates the status and the limit. */
type ListFlags = ClientFlags & { status?: ShownJob["status"] } & Partial<
    Record<"user" | "client" | "server" | "tool" | "since" | "until" | "limit", string>
  >;
type SelectionFlags = ClientFlags & { user?: string; all?: true };

export async function list(flags: ListFlags): Promise<void> {
  const { status, user, client, server, tool, limit } = flags;
  const [since, until] = [timeOf(flags.since, "--since"), timeOf(flags.until, "--until")];
  const query = { status, user, client, server, tool, since, until, limit };
  const { jobs, more } = await withApi(flags, (api) => bodyOf(api.jobs.$get({ query })));
  if (flags.json) return printJson({ jobs, more });
  if (jobs.length === 0 && !more) return print('No jobs. Start one with "toolyard mcp run --detach".');
  const rows = jobs.map((job) => [
    job.id,
    job.status,
    job.server,
    job.tool,
    job.owner,
    job.createdAt,
    job.waitingReason ?? progressText(job),
  ]);
  print(table([["ID", "STATUS", "SERVER", "TOOL", "OWNER", "CREATED", "PROGRESS"], ...rows]));
  if (more) printStderr("\nThere are older jobs. --limit shows more.");
}

export async function cancel(id: string | undefined, flags: SelectionFlags): Promise<void> {
  const json = selectionOf(id, flags);
  if (json) {
    const { jobs } = await withApi(flags, (api) => bodyOf(api.jobs.cancel.$post({ json })));
    return print(`Cancelled ${pluralise(jobs, "job")}.`);
  }
  const { status } = await withApi(flags, (api) => bodyOf(api.jobs[":id"].cancel.$post(jobIdParam(id))));
  if (status !== "cancelled") throw new Error(`The job had already ended as ${status}.`);
  print("Cancelled.");
}

export async function remove(id: string | undefined, flags: SelectionFlags): Promise<void> {
  const json = selectionOf(id, flags);
  if (json) {
    const { jobs } = await withApi(flags, (api) => bodyOf(api.jobs.delete.$post({ json })));
    return print(`Deleted ${pluralise(jobs, "job")}.`);
  }
  await withApi(flags, (api) => api.jobs[":id"].$delete(jobIdParam(id)));
  print("Deleted.");
}

/** The jobs that the flags select, or nothing if there is an id instead. */
function selectionOf(
  id: string | undefined,
  { user, all }: SelectionFlags,
): { user: string } | { all: true } | undefined {
  if ([id, user, all].filter((given) => given !== undefined).length !== 1)
    throw new UsageError("Give one of a job's id, --user NAME and --all.");
  return user === undefined ? all && { all } : { user };
}

/** Validates the id, which Hono's client would put into the URL as it is. */
export function jobIdParam(id = ""): { param: { id: string } } {
  if (/^\w+$/.test(id.trim())) return { param: { id: id.trim() } };
  throw new UsageError(`"${id}" is not a job's id. "toolyard job list" shows them.`);
}

export function progressText({ progress: reported }: Pick<ShownJob, "progress">): string {
  if (!reported) return "";
  const { progress, total, message = "" } = reported;
  return `${total === undefined ? progress : `${progress}/${total}`} ${message}`.trimEnd();
}
