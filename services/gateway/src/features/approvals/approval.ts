import { Failure, type JsonObject } from "@toolyard/base";
import type { Approvers } from "@toolyard/config";
import type { FileChange } from "@toolyard/tunnel";
import {
  type Account,
  actsAsPerson,
  isAdmin,
  ownProfileNames,
  owns,
  type Principal,
} from "../../core/identity/principal.ts";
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
  /** What a node would do to a file. Only those who may decide are shown it. */
  change?: FileChange;
  /** The masked start of a result that waits to be released. With this, the call has already run. */
  heldResult?: string;
  /** The approval key that the call gains. The field's name is part of the stored format. */
  leave: string;
  /** The owner of the node, if the server is one. */
  nodeOwner?: string;
  /** Those whom the caller's profile names to decide. They take the place of the node's owner. */
  approvers?: Approvers;
  job?: string;
  createdAt: number;
  expiresAt: number;
  endedAt?: number;
  decider?: string;
  reason?: string;
}

/** The fields that say who may decide. */
export type Decidable = Pick<Approval, "caller" | "nodeOwner" | "approvers">;

export function mayDecide(principal: Principal, { caller, nodeOwner, approvers }: Decidable): boolean {
  if (!actsAsPerson(principal)) return false;
  if (!approvers) return principal.role === "admin" || principal.person === nodeOwner;
  if (principal.id === caller.id) return approvers.self;
  return (
    principal.role === "admin" ||
    approvers.users.includes(principal.name) ||
    ownProfileNames(principal).some((name) => approvers.profiles.includes(name))
  );
}

export function maySee(principal: Principal, approval: Decidable): boolean {
  return owns(principal, approval.caller) || isAdmin(principal) || mayDecide(principal, approval);
}

/** Who may decide, in words, such as "ada, anyone with the profile leads, or an admin". */
export function decidersOf({ caller, nodeOwner, approvers }: Decidable): string {
  if (!approvers) return nodeOwner ? "the node's owner or an admin" : "an admin";
  const named = [
    ...(approvers.self ? [caller.name] : []),
    ...approvers.users.filter((name) => name !== caller.name),
    ...approvers.profiles.map((name) => `anyone with the profile ${name}`),
  ];
  const list = new Intl.ListFormat("en", { type: "disjunction" }).format([...named, "an admin"]);
  return approvers.self ? list : `${list}, but not ${caller.name}`;
}

/** The console's page for one approval. */
export function linkTo({ id }: Approval, baseUrl: string | undefined): string | undefined {
  return baseUrl && `${baseUrl}/#/approvals/${id}`;
}

/** Throws the refusal for the caller, unless the approval was granted. */
export function requireApproved(approval: Approval): void {
  const { status, decider, reason, why } = approval;
  if (status === "approved") return;
  const hasRun = approval.heldResult !== undefined;
  const opening = hasRun
    ? `It needs approval, because ${why}, and`
    : `This needs approval, because ${why}. Nothing was run:`;
  if (status === "denied")
    throw new Failure("forbidden", `${opening} ${decider} denied it${reason ? `: ${reason}` : "."}`);
  if (status === "expired")
    throw new Failure(
      "forbidden",
      `${opening} nobody decided before the request expired. It can be decided by ${decidersOf(approval)}.`,
    );
  const advice = hasRun ? "." : ". You may try again.";
  const ending = reason ? `: ${reason}` : advice;
  throw new Failure("unavailable", `${opening} the request was withdrawn${ending}`);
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
    holdsResult: approval.heldResult === undefined ? undefined : true,
    deciders: decidersOf(approval),
    createdAt: isoTime(createdAt),
    expiresAt: isoTime(expiresAt),
    endedAt: isoTime(endedAt),
    decider,
    reason,
  };
}
