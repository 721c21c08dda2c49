import { type Call, expandArguments } from "../../core/calls/call.ts";
import type { NeedsApproval, Outcome } from "../../core/calls/outcome.ts";
import { afterwards, type RunCall, type Stage } from "../../core/calls/stage.ts";
import { type AskGuardianDeps, askGuardian } from "./ask-guardian.ts";
import { askPerson } from "./ask-person.ts";

/**
 * When a later stage says that the call needs approval, this one asks for it and sends the call on again.
 * A job does not wait here, where it would hold up other jobs. It is attempted again once it is approved.
 */
export function obtainApproval(deps: AskGuardianDeps): Stage {
  const attempt: Stage = (call, next) =>
    afterwards(next(call), (outcome) =>
      outcome.type === "needs_approval" ? obtain(call, outcome, next) : outcome,
    );

  async function obtain(call: Call, need: NeedsApproval, next: RunCall): Promise<Outcome> {
    expandArguments(call);
    const ask = need.reviewer === "guardian" ? askGuardian : askPerson;
    const pending = await ask(deps, call, need);
    if (pending) return pending;
    call.approvalKeys = [...(call.approvalKeys ?? []), need.approvalKey];
    return attempt(call, next);
  }

  return attempt;
}
