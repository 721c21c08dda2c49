import { Failure, objectOf } from "@toolyard/base";
import { endWith } from "@toolyard/telemetry";
import { type Call, targetOf } from "../../core/calls/call.ts";
import { keepAlive } from "../../core/calls/keep-alive.ts";
import { failed, type NeedsApproval, outcomeName } from "../../core/calls/outcome.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { type AskPersonDeps, askPerson } from "./ask-person.ts";
import type { GuardianReviews } from "./guardian-reviews.ts";

export interface AskGuardianDeps extends AskPersonDeps {
  reviews: GuardianReviews;
  audit: Audit;
}

/** Has the guardian review the call, or a person while the guardian is suspended. It ends as `askPerson` does. */
export async function askGuardian(
  deps: AskGuardianDeps,
  call: Call,
  need: NeedsApproval,
): Promise<NeedsApproval | undefined> {
  const { principal, caller, job } = call;
  const { server, subject, params } = targetOf(call);
  let isSuspended = false;
  let pending: NeedsApproval | undefined;
  function recordReview(outcome: string): void {
    if (!isSuspended)
      deps.audit.record(principal, {
        action: "approval.review",
        server: server.name,
        subject,
        outcome,
        traceId: call.span?.traceId,
      });
  }
  const stopKeepingAlive = keepAlive(call, "Waiting for the guardian.");
  const request = {
    action: {
      tool: subject,
      caller: principal.name,
      requestId: caller.requestId,
      subject: { server: server.name },
      details: { arguments: objectOf(params.arguments) },
    },
    why: need.why,
    remedy: "send less at a time",
    directories: [],
    grants: [],
    // A job may be attempted many times before its turn comes.
    isRepeatable: job !== undefined,
    async askPerson(): Promise<true> {
      isSuspended = true;
      stopKeepingAlive();
      pending = await askPerson(deps, call, { ...need, why: `${need.why}, and the guardian is suspended` });
      if (pending) throw new Failure("unavailable", "The job waits for approval.");
      return true;
    },
  };
  try {
    await endWith(
      call.span?.child("wait for guardian"),
      deps.reviews.review(principal.person, request, caller.signal),
    );
    recordReview("ok");
  } catch (error) {
    recordReview(outcomeName(failed(error)));
    if (!pending) throw error;
  } finally {
    stopKeepingAlive();
  }
  return pending;
}
