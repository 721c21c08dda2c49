import { randomBytes } from "node:crypto";
import { bounded, Failure, type JsonObject, objectOf, sizeOf, stringifyJson } from "@toolyard/base";
import type { Call } from "../../core/calls/call.ts";
import { describeCall } from "../../core/calls/describe-call.ts";
import type { NeedsApproval } from "../../core/calls/outcome.ts";
import { accountOf } from "../../core/identity/principal.ts";
import { type AskPersonDeps, waitForPerson } from "./ask-person.ts";

const MAX_PREVIEW_LENGTH = 8000;
/** Larger arguments are left out, so that they cannot make the approval too long to review. */
const MAX_ARGUMENTS_BYTES = 8192;

/**
 * Waits for a person to release the result of a call that has run, and rejects if nobody does. A job waits here
 * too, since its result is in this process. If another gateway rejoins the job, that one asks again.
 */
export async function holdResult(
  deps: AskPersonDeps,
  call: Call,
  { approvalKey, approvers, why }: Pick<NeedsApproval, "approvalKey" | "approvers" | "why">,
  preview: JsonObject,
): Promise<void> {
  const { principal, view, caller, job, redactedArguments } = call;
  const { server = "", subject } = describeCall(call);
  caller.signal.throwIfAborted();
  const approval = await deps.inbox.create({
    id: randomBytes(8).toString("hex"),
    why: job ? `${why} of job ${job.id}` : why,
    leave: approvalKey,
    caller: accountOf(principal),
    server,
    tool: subject,
    arguments: sizeOf(redactedArguments) > MAX_ARGUMENTS_BYTES ? {} : objectOf(redactedArguments),
    heldResult: bounded(stringifyJson(preview), MAX_PREVIEW_LENGTH),
    nodeOwner: view.find(server)?.entry.node?.owner.person,
    approvers,
    expiresAt: Date.now() + deps.settings.approvals.timeoutSeconds * 1000,
  });
  const stopped = "Toolyard stopped while it waited for approval.";
  // A shutdown hands a job over, which must not end it.
  await waitForPerson(deps, call, approval, job ? undefined : new Failure("interrupted", stopped));
}
