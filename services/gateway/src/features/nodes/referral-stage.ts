import { randomUUID } from "node:crypto";
import { Failure, isFailure, messageOf } from "@toolyard/base";
import { NotRun } from "@toolyard/dispatch";
import type { Notification } from "@toolyard/mcp";
import { REQUEST_ID } from "@toolyard/telemetry";
import { type HubContext, hubHeader, REVIEW, referralIn } from "@toolyard/tunnel";
import { Refused } from "@toolyard/upstream";
import { type Call, targetOf } from "../../core/calls/call.ts";
import { keepAlive } from "../../core/calls/keep-alive.ts";
import { failed, type Outcome } from "../../core/calls/outcome.ts";
import type { RunCall, Stage } from "../../core/calls/stage.ts";
import { digestOf, lastSeenMessage } from "./node.ts";
import type { OwnerCheck } from "./owner-check.ts";

/** One call may need several approvals, as for a diff to many files. */
const MAX_APPROVALS = 50;
const MAX_REVIEW_MS = 600_000;
/** A node chooses its approval keys, so this prefix keeps them apart from a profile's. */
const KEY_PREFIX = "node:";

/**
 * When a call needs approval, a node returns a referral at once and the hub does the waiting. This stage
 * tells the node which approvals the call has, and turns a referral into a `needs_approval` outcome.
 */
export function followReferrals(checkOwner: OwnerCheck): Stage {
  return (call, next) => (targetOf(call).server.node ? callNode(call, next, checkOwner) : next(call));
}

async function callNode(call: Call, next: RunCall, checkOwner: OwnerCheck): Promise<Outcome> {
  const { server, tool } = targetOf(call);
  const { principal, view, caller, job, approvalKeys = [] } = call;
  const { tracker, entry } = view.find(server.name) ?? {};
  if (entry?.node) await checkOwner(entry.node);
  // A job waits for its node, as it does for a worker.
  if (job && tracker?.state === "down") return failed(new NotRun(`Node "${server.name}" is offline.`));

  const approved = approvalKeys
    .filter((key) => key.startsWith(KEY_PREFIX))
    .map((key) => key.slice(KEY_PREFIX.length));
  // A session's id lets its holder act as that session, so the node gets only a digest.
  const callerDigest = digestOf(`${principal.id} ${caller.affinity}`).slice(0, 32);
  const context = { caller: callerDigest, nonce: randomUUID(), approved };
  const outcome = await send(call, context, next);

  if (outcome.type === "result") {
    const referral = tool && referralIn(outcome.result, context);
    if (!referral) return outcome;
    const { digest, why, action, change } = referral;
    if (approved.length < MAX_APPROVALS && !approved.includes(digest))
      return {
        type: "needs_approval",
        approvalKey: KEY_PREFIX + digest,
        reviewer: "person",
        why,
        action,
        change,
      };
    const message = `Node "${server.name}" wants one approval twice, or more than ${MAX_APPROVALS}, for this call.`;
    return failed(new Failure("forbidden", message));
  }
  const error = outcome.type !== "needs_approval" && outcome.error;
  if (!isFailure(error, "unavailable") || error instanceof Refused) return outcome;
  if (job) return failed(new NotRun(messageOf(error)));
  if (server.node !== "direct") return outcome;
  return failed(new Failure("unavailable", `${messageOf(error)} ${lastSeenMessage(tracker?.seenAt)}`));
}

/** Sends the call on, and keeps the time that the node spends on its own review out of the call's deadline. */
async function send(call: Call, context: HubContext, next: RunCall): Promise<Outcome> {
  const { caller, deadline } = call;
  let stopKeepingAlive = (): void => {};
  let reviews = 0;
  function notify(notification: Notification): void {
    const { method, params } = notification;
    if (method !== REVIEW) caller.notify(notification);
    if (method !== REVIEW || params?.nonce !== context.nonce || ++reviews > 2 * MAX_APPROVALS) return;
    // A node decides before it acts, so afterwards the tool has its whole time.
    deadline?.start(params.over ? 0 : MAX_REVIEW_MS);
    stopKeepingAlive();
    if (!params.over) stopKeepingAlive = keepAlive(call, "The node is deciding.");
  }
  const headers = { ...call.headers, ...hubHeader(context), [REQUEST_ID]: caller.requestId };
  const outcome = await next({ ...call, caller: { ...caller, notify }, headers });
  stopKeepingAlive();
  return outcome;
}
