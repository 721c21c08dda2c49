import { objectOf, stopAll } from "@toolyard/base";
import { Meta } from "@toolyard/mcp";
import type { ApprovalWait, Call } from "./call.ts";

const INTERVAL_MS = 10_000;

/** Sends progress while a call waits, so that its client does not time out. Returns the function that stops. */
export function keepAlive(call: Call, message: string, approval?: string): () => void {
  if (!sendWaiting(call, message, approval)) return () => {};
  const timer = setInterval(() => sendWaiting(call, message, approval), INTERVAL_MS);
  return () => clearInterval(timer);
}

/** Like `keepAlive`, and also tells whoever made the call. */
export function reportApprovalWait(call: Call, wait: ApprovalWait): () => void {
  call.onApprovalWait?.(wait);
  return stopAll(keepAlive(call, wait.message, wait.approval), () => call.onApprovalWait?.(undefined));
}

/** Tells the caller once what the call is doing. Returns false if they have not asked for progress. */
export function sendWaiting({ params, caller, job }: Call, message: string, approval?: string): boolean {
  const { progressToken } = objectOf(params._meta);
  if (progressToken === undefined || job) return false;
  // Progress must rise with each notification, and the tool's own may follow, so ours stays far below 1.
  const progress = performance.now() / 1e15;
  const _meta = { [Meta.waiting]: { approval } };
  caller.notify({ method: "notifications/progress", params: { progressToken, progress, message, _meta } });
  return true;
}
