import { stringifyJson } from "@toolyard/base";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { escapeInvisible } from "@toolyard/telemetry";
import { bodyOf, type ClientFlags, idParam, withApi } from "../../client/api-client.ts";
import { print, printJson, printStderr } from "../../output/print.ts";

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
  flags: ClientFlags & { reason?: string },
): Promise<void> {
  const json = { reason: flags.reason };
  const approval = await withApi(flags, (api) =>
    bodyOf(api.approvals[":id"][verb].$post({ ...idParam(id), json })),
  );
  if (flags.json) printJson(approval);
  else print(describe(approval));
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
