import type { Metrics } from "@toolyard/telemetry";
import type { Audit } from "../../core/identity/audit.ts";
import type { ApprovalStatus } from "./approval.ts";
import type { ApprovalListener } from "./inbox.ts";
import type { Webhook } from "./webhook.ts";

const ACTIONS: Record<ApprovalStatus, string> = {
  pending: "approval.request",
  approved: "approval.approve",
  denied: "approval.deny",
  expired: "approval.expire",
  withdrawn: "approval.withdraw",
};

export function createApprovalListener(
  audit: Audit,
  webhook: Webhook | undefined,
  metrics: Metrics,
): ApprovalListener {
  const events = metrics.counter("approvals_total", "Approvals that have come to each status.", ["status"]);
  for (const status of Object.keys(ACTIONS)) events.inc({ status }, 0);
  return (approval, by) => {
    const { id, status, caller, server, tool, job, reason } = approval;
    const details = { approval: id, caller: caller.name, job, reason };
    audit.record(by, { action: ACTIONS[status], server, subject: tool, outcome: "ok", details });
    events.inc({ status });
    webhook?.send(approval);
    return audit.flush();
  };
}
