import { objectOf } from "@toolyard/base";
import type { Call } from "./call.ts";

const INTERVAL_MS = 10_000;

/** Sends progress while a call waits, so that its client does not time out. Returns the function that stops. */
export function keepAlive({ params, caller, job }: Call, message: string): () => void {
  const { progressToken } = objectOf(params._meta);
  if (progressToken === undefined || job) return () => {};
  function sendProgress(): void {
    // Progress must rise with each notification, and the tool's own may follow, so ours stays far below 1.
    const progress = performance.now() / 1e15;
    caller.notify({ method: "notifications/progress", params: { progressToken, progress, message } });
  }
  sendProgress();
  const timer = setInterval(sendProgress, INTERVAL_MS);
  return () => clearInterval(timer);
}
