import { Failure } from "@toolyard/base";
import type { Principal } from "../../core/identity/principal.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { type Approval, decidersOf, mayDecide } from "./approval.ts";
import type { ApprovalInbox } from "./inbox.ts";
import { alsoCovers, type StandingApprovals, type StandingTerms } from "./standing-approvals.ts";

export interface DecideDeps {
  inbox: ApprovalInbox;
  standing: StandingApprovals;
  servers: Servers;
  loader: ServerLoader;
}

export interface Verdict {
  status: "approved" | "denied";
  reason?: string;
  standing?: StandingTerms;
}

/** Records a person's decision. It rejects if they may not decide, or if the approval has already ended. */
export async function decide(
  deps: DecideDeps,
  pending: Approval,
  verdict: Verdict,
  by: Principal,
): Promise<Approval> {
  const { inbox, standing } = deps;
  const { status, reason, standing: terms } = verdict;
  if (!mayDecide(by, pending))
    throw new Failure("forbidden", `This can be decided only by ${decidersOf(pending)}.`);
  if (await hasLostItsNode(deps, pending)) await inbox.withdrawForNode(pending.server);
  if (terms && pending.heldResult !== undefined)
    throw new Failure("invalid", "A held result is released once. It cannot have a standing approval.");
  if (terms) await standing.requireRoom(pending);
  const { approval, isDecisive } = await inbox.end(pending, { status, reason, by });
  if (!isDecisive) throw tooLate(approval);
  if (!terms) return approval;
  await standing.grant(approval, terms, by);
  // The calls that already wait would run if they were made again now.
  for await (const other of inbox.list(by, "pending"))
    if (alsoCovers(approval, terms, other) && mayDecide(by, other))
      await inbox.end(other, { status, reason, by });
  return approval;
}

/** A node can also leave the settings, or be removed just as a call asks for approval. */
async function hasLostItsNode({ servers, loader }: DecideDeps, approval: Approval): Promise<boolean> {
  const isMissing = (): boolean => !servers.find(approval.server)?.entry.node;
  if (approval.nodeOwner === undefined || !isMissing()) return false;
  await loader.catchUp();
  return isMissing();
}

function tooLate({ status, decider, reason }: Approval): Failure {
  const why = status === "withdrawn" && reason ? ` ${reason}` : "";
  return new Failure(
    "conflict",
    `It is too late: this was ${status}${decider ? ` by ${decider}` : ""}.${why}`,
  );
}
