import { expandArguments } from "../../core/calls/call.ts";
import type { Stage } from "../../core/calls/stage.ts";
import { type AskGuardianDeps, askGuardian } from "./ask-guardian.ts";
import { askPerson } from "./ask-person.ts";

/**
 * When a later stage says that the call needs approval, this one asks for it and sends the call on again.
 * A job does not wait here, where it would hold up other jobs. It is attempted again once it is approved.
 */
export function obtainApproval(deps: AskGuardianDeps): Stage {
  return async (call, next) => {
    for (;;) {
      const outcome = await next(call);
      if (outcome.type !== "needs_approval") return outcome;
      expandArguments(call);
      const ask = outcome.reviewer === "guardian" ? askGuardian : askPerson;
      const pending = await ask(deps, call, outcome);
      if (pending) return pending;
      call.approvalKeys = [...(call.approvalKeys ?? []), outcome.approvalKey];
    }
  };
}
