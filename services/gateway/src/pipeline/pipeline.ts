import type { JsonObject } from "@toolyard/base";
import type { DurableCallOptions } from "@toolyard/dispatch";
import type { Caller } from "@toolyard/mcp";
import type { Principal } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import type { View } from "../servers/view.ts";
import { approve } from "./approve.ts";
import type { Deadline } from "./deadline.ts";
import { dispatch } from "./dispatch.ts";
import { dispatchToNode } from "./dispatch-to-node.ts";
import { limit } from "./limit.ts";
import { mirrorHeaders } from "./mirror-headers.ts";
import { checkReadOnly } from "./read-only.ts";
import { record } from "./record.ts";
import { resolve, type Target } from "./resolve.ts";

/** A request for a server, from any door, by someone who has been authenticated. */
export interface Request {
  principal: Principal;
  view: View;
  method: string;
  params: JsonObject;
  caller: Caller;
  /** Keeps the connection for the caller's next request, even under `fresh`. */
  pinned?: boolean;
  /** Refuses a tool that is not annotated as read-only. */
  readOnly?: boolean;
  job?: JobTerms;
}

/** How one try at a job differs from a call whose caller waits. */
interface JobTerms {
  id: string;
  durable: DurableCallOptions;
  deadline: Deadline;
  /** When it must have started. */
  expiresAt: number;
  /** The `leave` of each approval that it has been given. */
  approved: string[];
}

/** The way of a call. A new rule is a new step here, never a check at a door. */
export async function runCall(parts: Parts, request: Request): Promise<JsonObject> {
  const ended = parts.running.add(request.caller);
  const started = performance.now();
  let target: Target | undefined;
  try {
    target = await resolve(parts, request);
    await admit(parts, request, target);
    const headers = mirrorHeaders(request, target);
    const approved = await approve(parts, request, target);
    const result = await (target.server.node ? dispatchToNode : dispatch)(parts, approved, target, headers);
    const presented = await parts.links.present(request, target, result);
    record(parts, request, { target, started, ending: { result } });
    return presented;
  } catch (error) {
    record(parts, request, { target, started, ending: { error } });
    throw error;
  } finally {
    ended();
  }
}

/** The steps that decide whether a call may go to its target. A job also takes them when it is submitted. */
export async function admit(parts: Parts, request: Request, target: Target): Promise<void> {
  request.view.checkUnlocked(request.view.get(target.server.name));
  checkReadOnly(request, target);
  if (!request.job) await limit(parts, request);
}
