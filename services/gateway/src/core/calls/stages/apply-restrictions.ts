import { hash } from "node:crypto";
import { Failure } from "@toolyard/base";
import { type Call, expandArguments, targetOf } from "../call.ts";
import { failed, type NeedsApproval, type Outcome } from "../outcome.ts";
import { applicableRules, markedApprovals, type Restriction, triggeredRules } from "../restrictions.ts";
import type { Stage } from "../stage.ts";

/** Refuses a job that a rule denies as it is submitted, and not only when its turn comes. */
export const refuseDeniedJob: Stage = (call, next) =>
  call.job?.step === "submit" ? withRestrictions(call, (found) => denialIn(found) ?? next(call)) : next(call);

/** Refuses a call that a rule denies, and stops one that lacks an approval that the caller's profiles ask for. */
export const applyRestrictions: Stage = (call, next) =>
  withRestrictions(call, (found) => denialIn(found) ?? missingApproval(call, found) ?? next(call));

/** This is not an async function, so that a call to which no rule applies does not pay for one. */
function withRestrictions(
  call: Call,
  decide: (found: Restriction[]) => ReturnType<Stage>,
): ReturnType<Stage> {
  const { server, subject, tool, isBuiltIn } = targetOf(call);
  const { principal, profiles } = call.view;
  const isNamed = (tool !== undefined && !isBuiltIn) || call.method === "prompts/get";
  if (!isNamed || !profiles.some(({ approval, rules }) => approval || rules)) return decide([]);
  const use = {
    principal,
    profiles,
    server: call.view.namesOf(server.name),
    tool: tool ?? { name: subject },
  };
  // A prompt can be denied, but is never held for approval.
  const decideWith = (found: Restriction[]): ReturnType<Stage> =>
    decide(tool ? [...found, ...markedApprovals(use)] : found.filter(({ rule }) => rule?.then === "deny"));
  if (applicableRules(use).length === 0) return decideWith([]);
  return triggeredRules(use, expandArguments(call)).then(decideWith);
}

/** CEL's own message is left out, because it can quote an argument, and this one is logged. */
function denialIn(found: Restriction[]): Outcome | undefined {
  const denial = found.find(({ effect }) => effect === "deny");
  if (!denial) return undefined;
  const { profile, rule, error, isErrorSafe } = denial;
  const why =
    error === undefined ? "denies a call when" : "has a rule that cannot be evaluated on these arguments:";
  return failed(
    new Failure(
      "forbidden",
      `Nothing was run. Profile "${profile.name}" ${why} ${rule?.when}${isErrorSafe ? ` (${error})` : ""}`,
    ),
  );
}

/**
 * Each set of approvers gives an approval of its own. A caller can add any profile to their token, so one
 * profile's approvers must never stand in for another's.
 */
function missingApproval({ approvalKeys }: Call, found: Restriction[]): NeedsApproval | undefined {
  const open = found.filter((one) => !approvalKeys?.includes(approvalKeyOf(one)));
  const first = open.find(({ effect }) => effect === "prompt") ?? open[0];
  if (!first) return undefined;
  return {
    type: "needs_approval",
    approvalKey: approvalKeyOf(first),
    reviewer: first.effect === "auto" ? "guardian" : "person",
    approvers: first.profile.approvers,
    why: `the caller's profile asks for it${first.rule ? ` when ${first.rule.when}` : ""}`,
  };
}

function approvalKeyOf({ profile: { approvers } }: Restriction): string {
  return approvers ? `profile:${hash("sha256", JSON.stringify(approvers), "base64url")}` : "profile";
}
