import { type ApprovalRequest, digestOf } from "@toolyard/guardian";
import type { Caller } from "@toolyard/mcp";
import { type HubContext, REVIEW, type Referral } from "@toolyard/tunnel";

/** Ends a call, before it has done anything, for the hub to send again once it is approved. */
export class Referred extends Error {
  readonly referral: Referral;

  constructor(referral: Referral) {
    super("It waits for approval at the hub.");
    this.referral = referral;
  }
}

/** A hub is asked by turning its call back, unless the call already carries the answer. */
export async function askHub({ approved }: HubContext, { action, why }: ApprovalRequest): Promise<true> {
  const digest = digestOf(action);
  if (approved.includes(digest)) return true;
  throw new Referred({ digest, why, action: action.subject });
}

/** Keeps the time that a decision takes off the hub's clock for the call. */
export async function offTheClock(
  { nonce }: HubContext,
  caller: Caller,
  decide: () => Promise<void>,
): Promise<void> {
  caller.notify({ method: REVIEW, params: { nonce, over: false } });
  await decide();
  caller.notify({ method: REVIEW, params: { nonce, over: true } });
}
