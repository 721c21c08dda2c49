import { Failure, type JsonObject } from "@toolyard/base";
import { type Account, actsAsPerson, isAdmin, owns, type Principal } from "../../core/identity/principal.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";

export const APPROVAL_STATUSES = ["pending", "approved", "denied", "expired", "withdrawn"] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

/** A request that a person approve one call. No other call can use the approval. */
export interface Approval {
  id: string;
  status: ApprovalStatus;
  caller: Account;
  server: string;
  /** The server's own name for the tool. */
  tool: string;
  arguments: JsonObject;
  /** Completes "It needs approval, because …". */
  why: string;
  /** What a node would do for those arguments: a real path, or a command and its directory. */
  action?: JsonObject;
  /** The approval key that the call gains. The field's name is part of the stored format. */
  leave: string;
  /** The owner of the node, if the server is one. */
  nodeOwner?: string;
  job?: string;
  createdAt: number;
  expiresAt: number;
  endedAt?: number;
  decider?: string;
  reason?: string;
}

export function mayDecide(principal: Principal, { nodeOwner }: Approval): boolean {
  return actsAsPerson(principal) && (principal.role === "admin" || principal.person === nodeOwner);
}

export function maySee(principal: Principal, approval: Approval): boolean {
  return owns(principal, approval.caller) || isAdmin(principal) || mayDecide(principal, approval);
}

/** Throws the refusal for the caller, unless the approval was granted. */
export function requireApproved({ status, decider, reason, why }: Approval): void {
  if (status === "approved") return;
  const opening = `This needs approval, because ${why}. Nothing was run:`;
  if (status === "denied")
    throw new Failure("forbidden", `${opening} ${decider} denied it${reason ? `: ${reason}` : "."}`);
  if (status === "expired")
    throw new Failure("forbidden", `${opening} nobody decided before the request expired.`);
  throw new Failure("unavailable", `${opening} the request was withdrawn. You may try again.`);
}

/** The approval without its arguments and the fields that quote them, which may hold a secret. */
export function summaryOf(approval: Approval) {
  const { id, status, caller, server, tool, job, createdAt, expiresAt, endedAt, decider, reason } = approval;
  return {
    id,
    status,
    user: caller.name,
    server,
    tool,
    job,
    createdAt: isoTime(createdAt),
    expiresAt: isoTime(expiresAt),
    endedAt: isoTime(endedAt),
    decider,
    reason,
  };
}
