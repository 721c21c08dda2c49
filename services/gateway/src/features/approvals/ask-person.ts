import { hash, randomBytes } from "node:crypto";
import { Failure, objectOf, onAbort } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { endWith } from "@toolyard/telemetry";
import { type Call, targetOf } from "../../core/calls/call.ts";
import { reportApprovalWait, sendWaiting } from "../../core/calls/keep-alive.ts";
import type { NeedsApproval } from "../../core/calls/outcome.ts";
import { accountOf } from "../../core/identity/principal.ts";
import { type Approval, decidersOf, linkTo, requireApproved } from "./approval.ts";
import type { ApprovalInbox, NewApproval } from "./inbox.ts";
import type { StandingApprovals } from "./standing-approvals.ts";

export interface AskPersonDeps {
  inbox: ApprovalInbox;
  standing: StandingApprovals;
  settings: Settings;
  stopping: AbortSignal;
}

/**
 * Puts the call in the inbox, unless a standing approval covers it. It resolves with nothing once the call is
 * approved, and rejects if it is not. For a job it resolves at once, with the approval that the job must wait for.
 */
export async function askPerson(
  deps: AskPersonDeps,
  call: Call,
  need: NeedsApproval,
): Promise<NeedsApproval | undefined> {
  const { inbox, standing, settings } = deps;
  const { principal, view, caller } = call;
  const { server, subject, params } = targetOf(call);
  const job = call.job?.step === "attempt" ? call.job : undefined;
  caller.signal.throwIfAborted();
  const wanted: NewApproval = {
    // A job's approval has a fixed id, so that another gateway which takes the job over finds it.
    id: job
      ? hash("sha256", `${job.id} ${job.expiresAt} ${need.approvalKey}`, "hex").slice(0, 16)
      : randomBytes(8).toString("hex"),
    why: need.why,
    action: need.action,
    change: need.change,
    leave: need.approvalKey,
    caller: accountOf(principal),
    server: server.name,
    tool: subject,
    arguments: objectOf(params.arguments),
    nodeOwner: view.find(server.name)?.entry.node?.owner.person,
    approvers: need.approvers,
    job: job?.id,
    expiresAt: job?.expiresAt ?? Date.now() + settings.approvals.timeoutSeconds * 1000,
  };
  if (await standing.use(wanted)) return undefined;
  const approval = await inbox.create(wanted);
  if (job) return { ...need, approvalId: approval.id };
  const stopped = "Toolyard stopped while the call waited for approval. Nothing was run.";
  await waitForPerson(deps, call, approval, new Failure("unavailable", stopped));
  return undefined;
}

/** Keeps the caller waiting until the approval is granted. With `onStop`, a shutdown aborts the call with it. */
export async function waitForPerson(
  { inbox, stopping }: AskPersonDeps,
  call: Call,
  approval: Approval,
  onStop: Failure | undefined,
): Promise<void> {
  const { view, caller } = call;
  const link = linkTo(approval, view.route.baseUrl);
  const where = link ? `, at ${link}` : ".";
  const waiting = `Waiting for approval ${approval.id}. It can be decided by ${decidersOf(approval)}${where}`;
  const stopKeepingAlive = reportApprovalWait(call, { approval: approval.id, message: waiting });
  const forget = onAbort(stopping, () => onStop && caller.abort(onStop));
  const span = call.span?.child("wait for approval");
  span?.describe({ "toolyard.approval.id": approval.id });
  try {
    await endWith(span, inbox.waitForDecision(approval, caller.signal).then(requireApproved));
    sendWaiting(call, "Approved.");
  } catch (error) {
    // If this fails, the approval's lease runs out.
    await inbox.withdraw(approval.id).catch(() => {});
    throw error;
  } finally {
    stopKeepingAlive();
    forget();
  }
}
