import { randomUUID } from "node:crypto";
import { Failure, isFailure, type JsonObject, messageOf } from "@toolyard/base";
import { NotRun } from "@toolyard/dispatch";
import type { Notification } from "@toolyard/mcp";
import { REQUEST_ID } from "@toolyard/telemetry";
import { type HubContext, hubHeader, REVIEW, referralIn } from "@toolyard/tunnel";
import { Refused } from "@toolyard/upstream";
import { digestOf, lastSeen } from "../nodes/node.ts";
import type { Parts } from "../parts.ts";
import { askPerson, checkUnchanged } from "./ask-person.ts";
import { deadlineOf, dispatch } from "./dispatch.ts";
import { keepAlive } from "./keep-alive.ts";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";

/** One call may need several, as for a diff to many files. */
const MAX_DECISIONS = 50;
const MAX_REVIEW_MS = 600_000;
/** Keeps a leave that a node has named from standing for a profile's. */
const NODE = "node:";

/** Sends a call to a node, and again each time that a person has approved what it referred to us. */
export async function dispatchToNode(
  parts: Parts,
  request: Request,
  target: Target,
  headers: Record<string, string> | undefined,
): Promise<JsonObject> {
  const { principal, caller, job } = request;
  const approved = (job?.approved ?? [])
    .filter((leave) => leave.startsWith(NODE))
    .map((leave) => leave.slice(NODE.length));
  // A session's id lets its holder act as that session, so the node gets only a digest.
  const who = digestOf(`${principal.id} ${caller.affinity}`).slice(0, 32);
  for (;;) {
    const word = { caller: who, nonce: randomUUID(), approved };
    const result = await send(parts, request, target, word, headers);
    const referral = target.tool && referralIn(result, word);
    if (!referral) return result;
    const { digest: leave, why, action } = referral;
    if (approved.length >= MAX_DECISIONS || approved.includes(leave)) {
      throw new Failure(
        "forbidden",
        `Node "${target.server.name}" wants one approval twice, or more than ${MAX_DECISIONS}, for this call.`,
      );
    }
    await askPerson(parts, request, target, { why, action, leave: `${NODE}${leave}` });
    await checkUnchanged(parts, request, target);
    approved.push(leave);
  }
}

async function send(
  parts: Parts,
  request: Request,
  target: Target,
  word: HubContext,
  headers: Record<string, string> | undefined,
): Promise<JsonObject> {
  const { view, caller, job } = request;
  const { name, node } = target.server;
  const tracker = view.find(name)?.tracker;
  // A job waits for its node, as it does for a worker.
  if (job && tracker?.state === "down") throw new NotRun(`Node "${name}" is offline.`);

  const deadline = deadlineOf(parts, request, target);
  let stopKeepingAlive = (): void => {};
  let reviews = 0;
  function notify(notification: Notification): void {
    const { method, params } = notification;
    if (method !== REVIEW) caller.notify(notification);
    if (method !== REVIEW || params?.nonce !== word.nonce || ++reviews > 2 * MAX_DECISIONS) return;
    // A node decides before it acts, so afterwards the tool has its whole time.
    deadline.start(params.over ? 0 : MAX_REVIEW_MS);
    stopKeepingAlive();
    if (!params.over) stopKeepingAlive = keepAlive(request, "The node is deciding.");
  }

  try {
    return await dispatch(
      parts,
      { ...request, caller: { ...caller, notify } },
      target,
      { ...headers, ...hubHeader(word), [REQUEST_ID]: caller.requestId },
      deadline,
    );
  } catch (error) {
    if (!isFailure(error, "unavailable") || error instanceof Refused) throw error;
    if (job) throw new NotRun(messageOf(error));
    throw node === "direct"
      ? new Failure("unavailable", `${messageOf(error)} ${lastSeen(tracker?.seenAt)}`)
      : error;
  } finally {
    stopKeepingAlive();
  }
}
