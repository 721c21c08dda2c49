import type { Metrics } from "@toolyard/telemetry";
import type { AuditLog } from "../audit/audit-log.ts";
import type { ApprovalStatus } from "./approval.ts";
import type { Witness } from "./inbox.ts";
import type { Webhook } from "./webhook.ts";

const ACTIONS: Record<ApprovalStatus, string> = {
  pending: "approval.request",
  approved: "approval.approve",
  denied: "approval.deny",
  expired: "approval.expire",
  withdrawn: "approval.withdraw",
};

export function createWitness(audit: AuditLog, webhook: Webhook | undefined, metrics: Metrics): Witness {
  const events = metrics.counter("approvals_total", "Approvals that have come to each status.", ["status"]);
  for (const status of Object.keys(ACTIONS)) events.inc({ status }, 0);
  return (approval, by) => {
    const { id, status, caller, server, tool, job, reason } = approval;
    const details = { approval: id, caller: caller.name, job, reason };
    audit.note(by, { action: ACTIONS[status], server, subject: tool, outcome: "ok", details });
    events.inc({ status });
    webhook?.tell(approval);
    return audit.flush();
  };
}
