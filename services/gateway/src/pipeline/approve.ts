import { objectOf } from "@toolyard/base";
import { approvalFor } from "@toolyard/catalog";
import type { Parts } from "../parts.ts";
import { askPerson, checkUnchanged } from "./ask-person.ts";
import { keepAlive } from "./keep-alive.ts";
import type { Request } from "./pipeline.ts";
import { outcomeOf } from "./record.ts";
import type { Target } from "./resolve.ts";

const LEAVE = "profile";
const WHY = "the caller's profile asks for it";

/** Holds a call to a tool that a profile marks, until it is approved. Resolves with the request to send. */
export async function approve(parts: Parts, request: Request, target: Target): Promise<Request> {
  const { view, caller, job } = request;
  const mode = target.tool && approvalFor(view.profiles, target.server.name, target.subject);
  if (!mode || job?.approved.includes(LEAVE)) return request;
  if (mode === "prompt") await askPerson(parts, request, target, { why: WHY, leave: LEAVE });
  else await askGuardian(parts, request, target);
  await checkUnchanged(parts, request, target);
  // A client's retry with its answers would be a new call, so the server's questions are put from this one.
  return { ...request, caller: { ...caller, retries: false } };
}

async function askGuardian(parts: Parts, request: Request, target: Target): Promise<void> {
  const { principal, caller, job } = request;
  const { server, subject, params } = target;
  let isSuspended = false;
  const note = (outcome: string): unknown =>
    isSuspended ||
    parts.audit.note(principal, { action: "approval.review", server: server.name, subject, outcome });
  const stopKeepingAlive = keepAlive(request, "Waiting for the guardian.");
  const petition = {
    action: {
      tool: subject,
      caller: principal.name,
      requestId: caller.requestId,
      subject: { server: server.name },
      details: { arguments: objectOf(params.arguments) },
    },
    why: WHY,
    remedy: "send less at a time",
    directories: [],
    grants: [],
    // A job may be tried many times before its turn comes.
    isRepeatable: job !== undefined,
    async askPerson(): Promise<true> {
      isSuspended = true;
      stopKeepingAlive();
      await askPerson(parts, request, target, { why: `${WHY}, and the guardian is suspended`, leave: LEAVE });
      return true;
    },
  };
  try {
    await parts.reviews.require(principal.person, petition, caller.signal);
    note("ok");
  } catch (error) {
    note(outcomeOf({ error }));
    throw error;
  } finally {
    stopKeepingAlive();
  }
}
