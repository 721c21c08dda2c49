import { type ApprovalRequest, digestOf } from "@toolyard/guardian";
import type { Caller } from "@toolyard/mcp";
import { type FileChange, type HubContext, REVIEW, type Referral } from "@toolyard/tunnel";

/** Ends a call before it has done anything. The hub sends the call again once a person has approved it. */
export class ReferredToHub extends Error {
  readonly referral: Referral;

  constructor(referral: Referral) {
    super("The call waits for approval at the hub.");
    this.referral = referral;
  }
}

/** Resolves if the hub has already approved this action, and otherwise refers the call to the hub. */
export async function askHub(
  { approved }: HubContext,
  { action, why }: ApprovalRequest,
  describeChange: () => Promise<FileChange | undefined> | undefined,
): Promise<true> {
  const digest = digestOf(action);
  if (approved.includes(digest)) return true;
  throw new ReferredToHub({ digest, why, action: action.subject, change: await describeChange() });
}

/** Tells the hub to pause the call's deadline while the node decides. */
export async function withHubDeadlinePaused(
  { nonce }: HubContext,
  caller: Caller,
  decide: () => Promise<void>,
): Promise<void> {
  caller.notify({ method: REVIEW, params: { nonce, over: false } });
  await decide();
  caller.notify({ method: REVIEW, params: { nonce, over: true } });
}
