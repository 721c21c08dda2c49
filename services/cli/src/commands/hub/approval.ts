import { stringifyJson } from "@toolyard/base";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { escapeInvisible } from "@toolyard/telemetry/printable";
import { bodyOf, type ClientFlags, idParam, withApi } from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { parseDuration } from "../../options/duration.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table } from "../../output/print.ts";

/** The gateway validates the status. */
type ListFlags = ClientFlags & { status?: ShownApproval["status"]; limit?: string };

const PAGE = 200;

export async function list(flags: ListFlags): Promise<void> {
  const { status, limit = "100" } = flags;
  if (!/^[1-9]\d*$/.test(limit)) throw new UsageError("--limit must be a whole number above 0.");
  const approvals: ShownApproval[] = [];
  const more = await withApi(flags, async (api) => {
    let after: string | undefined;
    do {
      const query = { status, after, limit: Math.min(PAGE, Number(limit) - approvals.length) };
      const page = await bodyOf(api.approvals.$get({ query }));
      approvals.push(...page.approvals);
      after = page.next;
      if (after === undefined) return page.more;
    } while (approvals.length < Number(limit));
    return true;
  });
  if (flags.json) return printJson({ approvals, more });
  if (approvals.length === 0) return print(status ? "No such approvals." : "Nothing waits for approval.");
  print(approvals.map(describe).join("\n\n"));
  if (approvals.some(({ status }) => status === "pending"))
    printStderr('\nDecide with "toolyard approval approve ID" or "toolyard approval deny ID".');
  if (more) printStderr("\nThere are more. --limit shows them.");
}

/** Decides in turn, and stops at the first that fails. */
export async function decide(
  ids: string[],
  verb: "approve" | "deny",
  flags: ClientFlags & { reason?: string; for?: string; anyArguments?: boolean },
): Promise<void> {
  const { reason, anyArguments } = flags;
  if (anyArguments && flags.for === undefined)
    throw new UsageError("--any-arguments needs --for, such as --for 8h.");
  const standing =
    flags.for === undefined ? undefined : { seconds: parseDuration(flags.for, "--for"), anyArguments };
  if (standing && ids.length > 1)
    throw new UsageError("--for takes one id. It also approves the waiting calls that it covers.");
  const json = { reason, standing };
  await withApi(flags, async (api) => {
    for (const id of ids) {
      const approval = await bodyOf(api.approvals[":id"][verb].$post({ ...idParam(id), json }));
      if (flags.json) printJson(approval);
      else print(describe(approval));
    }
  });
  if (standing && !flags.json)
    printStderr(`It stands for ${flags.for}. "toolyard approval standing" lists it.`);
}

export async function listStanding(flags: ClientFlags): Promise<void> {
  const standingApprovals = await withApi(flags, (api) =>
    readAllPages("standingApprovals", (query) => bodyOf(api["standing-approvals"].$get({ query }))),
  );
  if (flags.json) return printJson({ standingApprovals });
  if (standingApprovals.length === 0) return print("No standing approvals.");
  const rows = standingApprovals.map(({ id, user, server, tool, decider, expiresAt, arguments: args }) =>
    [id, user, `${server}/${tool}`, decider, expiresAt, args ? stringifyJson(args) : "any"].map(
      escapeInvisible,
    ),
  );
  print(table([["ID", "USER", "TOOL", "BY", "UNTIL", "ARGUMENTS"], ...rows]));
}

export async function revoke(id: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api["standing-approvals"][":id"].$delete(idParam(id)));
  print(`Revoked ${id}.`);
}

/** Each text from the caller or the node is quoted on its own line, so that it cannot imitate another field. */
function describe(approval: ShownApproval): string {
  const { id, status, user, server, tool, why, action, change, job, expiresAt, decider, reason } = approval;
  const state =
    status === "pending" ? `pending until ${expiresAt}` : `${status}${decider ? ` by ${decider}` : ""}`;
  const fields = Object.entries({
    because: why,
    job,
    reason,
    action,
    arguments: approval.arguments,
    result: approval.heldResult,
  });
  return [
    `${id}  ${user} ${approval.holdsResult ? "waits for a result of" : "calls"} ${server}/${tool}  (${state})`,
    ...fields.flatMap(([name, value]) => (value === undefined ? [] : `  ${name}: ${stringifyJson(value)}`)),
    ...(change ? describeChange(change) : []),
  ]
    .map(escapeInvisible)
    .join("\n");
}

function describeChange({ kind, diff, problem }: NonNullable<ShownApproval["change"]>): string[] {
  const heading = `  change: it would ${kind} the file${problem ? ` (no diff: ${stringifyJson(problem)})` : ""}`;
  return [heading, ...(diff ? diff.split("\n").map((line) => `    | ${line}`) : [])];
}
