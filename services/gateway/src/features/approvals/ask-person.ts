import { hash, randomBytes } from "node:crypto";
import { Failure, objectOf, onAbort } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { type Call, targetOf } from "../../core/calls/call.ts";
import { keepAlive } from "../../core/calls/keep-alive.ts";
import type { NeedsApproval } from "../../core/calls/outcome.ts";
import { requireApproved } from "./approval.ts";
import type { ApprovalInbox } from "./inbox.ts";

export interface AskPersonDeps {
  inbox: ApprovalInbox;
  settings: Settings;
  stopping: AbortSignal;
}

/**
 * Puts the call in the inbox. It resolves with nothing once the call is approved, and rejects if it is not.
 * For a job it resolves at once, with the approval that the job must wait for.
 */
export async function askPerson(
  { inbox, settings, stopping }: AskPersonDeps,
  call: Call,
  need: NeedsApproval,
): Promise<NeedsApproval | undefined> {
  const { principal, view, caller } = call;
  const { server, subject, params } = targetOf(call);
  const job = call.job?.step === "attempt" ? call.job : undefined;
  caller.signal.throwIfAborted();
  const approval = await inbox.create({
    // A job's approval has a fixed id, so that another gateway which takes the job over finds it.
    id: job
      ? hash("sha256", `${job.id} ${job.expiresAt} ${need.approvalKey}`, "hex").slice(0, 16)
      : randomBytes(8).toString("hex"),
    why: need.why,
    action: need.action,
    leave: need.approvalKey,
    caller: { id: principal.id, name: principal.name, credential: principal.credential },
    server: server.name,
    tool: subject,
    arguments: objectOf(params.arguments),
    nodeOwner: view.find(server.name)?.entry.node?.owner.person,
    job: job?.id,
    expiresAt: job?.expiresAt ?? Date.now() + settings.approvals.timeoutSeconds * 1000,
  });
  if (job) return { ...need, approvalId: approval.id };

  const stopKeepingAlive = keepAlive(call, `Waiting for approval ${approval.id}.`);
  const stopped = "Toolyard stopped while the call waited for approval. Nothing was run.";
  const forget = onAbort(stopping, () => caller.abort(new Failure("unavailable", stopped)));
  try {
    requireApproved(await inbox.waitForDecision(approval, caller.signal));
    return undefined;
  } catch (error) {
    // If this fails, the approval's lease runs out.
    await inbox.withdraw(approval.id).catch(() => {});
    throw error;
  } finally {
    stopKeepingAlive();
    forget();
  }
}
