import { Failure, type JsonObject } from "@toolyard/base";
import { type Account, actsAsPerson, isAdmin, owns, type Principal } from "../../core/identity/principal.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";

export const APPROVAL_STATUSES = ["pending", "approved", "denied", "expired", "withdrawn"] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

/** One call's request for a person's leave. Only that call ever acts on it. */
export interface Approval {
  id: string;
  status: ApprovalStatus;
  caller: Account;
  server: string;
  /** The server's own name for it. */
  tool: string;
  arguments: JsonObject;
  /** Completes "It needs approval, because …". */
  why: string;
  /** What a node would do for those arguments: a real path, or a command and its directory. */
  action?: JsonObject;
  /** What it allows the call: to pass its profiles' mark, or the node's action with this digest. */
  leave: string;
  /** The person whose node it is. */
  nodeOwner?: string;
  job?: string;
  createdAt: number;
  expiresAt: number;
  endedAt?: number;
  decider?: string;
  reason?: string;
}

/** Enough of an approval to tell who may see it, with nothing secret in it. */
export type ApprovalIndexEntry = Pick<Approval, "id" | "status" | "caller" | "nodeOwner" | "createdAt">;

export function mayDecide(principal: Principal, { nodeOwner }: ApprovalIndexEntry): boolean {
  return actsAsPerson(principal) && (principal.role === "admin" || principal.person === nodeOwner);
}

export function maySee(principal: Principal, approval: ApprovalIndexEntry): boolean {
  return owns(principal, approval.caller) || isAdmin(principal) || mayDecide(principal, approval);
}

/** Throws what to tell the caller, unless it was approved. */
export function requireApproved({ status, decider, reason, why }: Approval): void {
  if (status === "approved") return;
  const opening = `This needs approval, because ${why}. Nothing was run:`;
  if (status === "denied")
    throw new Failure("forbidden", `${opening} ${decider} denied it${reason ? `: ${reason}` : "."}`);
  if (status === "expired")
    throw new Failure("forbidden", `${opening} nobody decided before the request expired.`);
  throw new Failure("unavailable", `${opening} the request was withdrawn. You may try again.`);
}

export interface ApprovalSummary
  extends Pick<Approval, "id" | "status" | "server" | "tool" | "job" | "decider" | "reason"> {
  user: string;
  createdAt: string;
  expiresAt: string;
  endedAt?: string;
}

/** All but the arguments and what quotes them, which may hold a secret. */
export function summaryOf(approval: Approval): ApprovalSummary {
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
