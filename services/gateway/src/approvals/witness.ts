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

export function createWitness(audit: AuditLog, webhook: Webhook | undefined): Witness {
  return (approval, by) => {
    const { id, status, caller, server, tool, job, reason } = approval;
    const details = { approval: id, caller: caller.name, job, reason };
    audit.note(by, { action: ACTIONS[status], server, subject: tool, outcome: "ok", details });
    webhook?.tell(approval);
    return audit.flush();
  };
}
