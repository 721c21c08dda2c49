import { RateLimited } from "@toolyard/base";
import type { Parts } from "../parts.ts";
import type { Request } from "./pipeline.ts";

/** Counts the call against each of the caller's profiles. */
export async function limit(
  { callCounts }: Parts,
  { principal, view }: Pick<Request, "principal" | "view">,
): Promise<void> {
  for (const { name, rate_limit: rate } of view.profiles) {
    if (!rate) continue;
    const key = `rate:${principal.id}:${name}:${rate.seconds}`;
    const windowMs = rate.seconds * 1000;
    if ((await callCounts.add(key, windowMs)) <= rate.calls) continue;
    const wait = await callCounts.secondsLeft(key, windowMs);
    throw new RateLimited(
      `Profile "${name}" allows ${rate.calls} calls in ${rate.seconds} s. This one was not made; try again in ${wait} s.`,
      wait,
    );
  }
}
