import { stringifyJson } from "@toolyard/base";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { escapeInvisible } from "@toolyard/telemetry";
import { bodyOf, type ClientFlags, idParam, withApi } from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { parseDuration } from "../../options/duration.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table } from "../../output/print.ts";

/** The gateway validates these values. */
type ListFlags = ClientFlags & { status?: ShownApproval["status"]; limit?: string };

export async function list(flags: ListFlags): Promise<void> {
  const { status, limit } = flags;
  const { approvals, more } = await withApi(flags, (api) =>
    bodyOf(api.approvals.$get({ query: { status, limit } })),
  );
  if (flags.json) return printJson({ approvals, more });
  if (approvals.length === 0) return print(status ? "No such approvals." : "Nothing waits for approval.");
  print(approvals.map(describe).join("\n\n"));
  if (approvals.some(({ status }) => status === "pending"))
    printStderr('\nDecide with "toolyard approval approve ID" or "toolyard approval deny ID".');
  if (more) printStderr("\nThere are more. --limit shows them.");
}

export async function decide(
  id: string,
  verb: "approve" | "deny",
  flags: ClientFlags & { reason?: string; for?: string; anyArguments?: boolean },
): Promise<void> {
  const { reason, anyArguments } = flags;
  if (anyArguments && flags.for === undefined)
    throw new UsageError("--any-arguments needs --for, such as --for 8h.");
  const standing =
    flags.for === undefined ? undefined : { seconds: parseDuration(flags.for, "--for"), anyArguments };
  const json = { reason, standing };
  const approval = await withApi(flags, (api) =>
    bodyOf(api.approvals[":id"][verb].$post({ ...idParam(id), json })),
  );
  if (flags.json) return printJson(approval);
  print(describe(approval));
  if (standing) printStderr(`It stands for ${flags.for}. "toolyard approval standing" lists it.`);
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
  const { id, status, user, server, tool, why, action, job, expiresAt, decider, reason } = approval;
  const state =
    status === "pending" ? `pending until ${expiresAt}` : `${status}${decider ? ` by ${decider}` : ""}`;
  const fields = Object.entries({ because: why, job, reason, action, arguments: approval.arguments });
  return [
    `${id}  ${user} calls ${server}/${tool}  (${state})`,
    ...fields.flatMap(([name, value]) => (value === undefined ? [] : `  ${name}: ${stringifyJson(value)}`)),
  ]
    .map(escapeInvisible)
    .join("\n");
}
