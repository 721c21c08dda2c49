import { Failure } from "@toolyard/base";
import type { Approval } from "./approval.ts";

/** How long an approval is kept after its end. */
export const DAY_MS = 24 * 60 * 60_000;

/** An approver sees the whole call, and could not take in more than this. */
const MAX_LENGTH = 65_536;
const MAX_PENDING = 2000;
const MAX_PENDING_EACH = 100;
const MAX_A_DAY_EACH = 2000;

/** `all` and `own` count the approvals that are already pending, in total and for this caller. */
export function checkPendingLimits(
  { arguments: args, action, why }: Pick<Approval, "arguments" | "action" | "why">,
  { all, own }: { all: number; own: number },
): void {
  if (JSON.stringify([args, action, why]).length > MAX_LENGTH) {
    throw new Failure(
      "too_large",
      `This needs approval, but at over ${MAX_LENGTH} characters it is too long to review.`,
    );
  }
  if (own >= MAX_PENDING_EACH) throw limitReached(`${MAX_PENDING_EACH} pending approvals for each caller`);
  if (all >= MAX_PENDING) throw limitReached(`${MAX_PENDING} pending approvals`);
}

/** `filed` is the caller's count for the day, with this one. */
export function checkDailyLimit(filed: number): void {
  if (filed > MAX_A_DAY_EACH) throw limitReached(`${MAX_A_DAY_EACH} approvals a day for each caller`);
}

function limitReached(limit: string): Failure {
  return new Failure(
    "rate_limited",
    `This needs approval, but the limit of ${limit} is reached. Nothing was run.`,
  );
}
