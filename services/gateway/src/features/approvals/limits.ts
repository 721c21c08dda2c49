import { Failure } from "@toolyard/base";
import type { Approval } from "./approval.ts";

/** How long an approval is kept after its end. */
export const DAY_MS = 24 * 60 * 60_000;

/** An approver sees the whole call, and could not take in more than this. */
const MAX_LENGTH = 65_536;
const MAX_PENDING = 2000;
const MAX_PENDING_EACH = 100;
const MAX_A_DAY_EACH = 2000;

type Draft = Pick<Approval, "arguments" | "action" | "why" | "heldResult">;

/** `all` and `own` count the approvals that are already pending, in total and for this caller. */
export function checkPendingLimits(draft: Draft, { all, own }: { all: number; own: number }): void {
  const { arguments: args, action, why } = draft;
  if (JSON.stringify([args, action, why]).length > MAX_LENGTH) {
    throw new Failure(
      "too_large",
      `This needs approval, but at over ${MAX_LENGTH} characters it is too long to review.`,
    );
  }
  if (own >= MAX_PENDING_EACH)
    throw limitReached(draft, `${MAX_PENDING_EACH} pending approvals for each caller`);
  if (all >= MAX_PENDING) throw limitReached(draft, `${MAX_PENDING} pending approvals`);
}

/** `filed` is the caller's count for the day, with this one. */
export function checkDailyLimit(draft: Draft, filed: number): void {
  if (filed > MAX_A_DAY_EACH) throw limitReached(draft, `${MAX_A_DAY_EACH} approvals a day for each caller`);
}

function limitReached({ heldResult }: Draft, limit: string): Failure {
  const effect = heldResult === undefined ? " Nothing was run." : "";
  return new Failure("rate_limited", `This needs approval, but the limit of ${limit} is reached.${effect}`);
}
