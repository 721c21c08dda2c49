import { stringifyJson } from "@toolyard/base";
import type { ShownApproval } from "@toolyard/gateway";
import { unmistakable } from "@toolyard/telemetry";
import { bodyOf, identified, type JsonFlags, withApi } from "../api-client.ts";
import { complain, say, sayJson } from "../output.ts";

/** The gateway checks them. */
type ListFlags = JsonFlags & { status?: ShownApproval["status"]; limit?: string };

export async function list(flags: ListFlags): Promise<void> {
  const { status, limit } = flags;
  const { approvals, more } = await withApi(flags, (api) =>
    bodyOf(api.approvals.$get({ query: { status, limit } })),
  );
  if (flags.json) return sayJson({ approvals, more });
  if (approvals.length === 0) return say(status ? "No such approvals." : "Nothing waits for approval.");
  say(approvals.map(describe).join("\n\n"));
  if (approvals.some(({ status }) => status === "pending"))
    complain('\nDecide with "toolyard approval approve ID" or "toolyard approval deny ID".');
  if (more) complain("\nThere are more. --limit shows them.");
}

export async function decide(
  id: string,
  verb: "approve" | "deny",
  flags: JsonFlags & { reason?: string },
): Promise<void> {
  const json = { reason: flags.reason };
  const approval = await withApi(flags, (api) =>
    bodyOf(api.approvals[":id"][verb].$post({ ...identified(id), json })),
  );
  if (flags.json) sayJson(approval);
  else say(describe(approval));
}

/** Each of the caller's and the node's texts is on a line of its own, quoted, so that none can pass for another. */
function describe(approval: ShownApproval): string {
  const { id, status, user, server, tool, why, action, job, expiresAt, decider, reason } = approval;
  const state =
    status === "pending" ? `pending until ${expiresAt}` : `${status}${decider ? ` by ${decider}` : ""}`;
  const fields = Object.entries({ because: why, job, reason, action, arguments: approval.arguments });
  return [
    `${id}  ${user} calls ${server}/${tool}  (${state})`,
    ...fields.flatMap(([name, value]) => (value === undefined ? [] : `  ${name}: ${stringifyJson(value)}`)),
  ]
    .map(unmistakable)
    .join("\n");
}
