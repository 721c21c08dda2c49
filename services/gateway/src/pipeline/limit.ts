import { RateLimited } from "@toolyard/protocol";
import type { Parts, Request } from "./pipeline.ts";

/** Counts the call against each of the caller's profiles. A window opens with its first call. */
export async function limit(
  { store }: Parts,
  { principal, view }: Pick<Request, "principal" | "view">,
): Promise<void> {
  for (const { name, rate_limit: rate } of view.profiles) {
    if (!rate) continue;
    const key = `rate:${principal.id}:${name}:${rate.seconds}`;
    const windowMs = rate.seconds * 1000;
    const count = await store.increment(key, windowMs);
    if (count === 1) await store.set(`${key}:ends`, String(Date.now() + windowMs), windowMs);
    if (count <= rate.calls) continue;
    const ends = Number((await store.get(`${key}:ends`)) ?? Date.now() + windowMs);
    const wait = Math.max(1, Math.ceil((ends - Date.now()) / 1000));
    throw new RateLimited(
      `Profile "${name}" allows ${rate.calls} calls in ${rate.seconds} s. This one was not made; try again in ${wait} s.`,
      wait,
    );
  }
}
