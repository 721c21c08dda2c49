import { approvalFor } from "@toolyard/catalog";
import { targetOf } from "../call.ts";
import type { Stage } from "../stage.ts";

const APPROVAL_KEY = "profile";

/** Stops a call to a tool that one of the caller's profiles marks for approval, unless it has been approved. */
export const requireApproval: Stage = (call, next) => {
  const { server, subject, tool } = targetOf(call);
  const mode = tool && approvalFor(call.view.profiles, call.view.namesOf(server.name), subject);
  if (!mode || call.approvalKeys?.includes(APPROVAL_KEY)) return next(call);
  const reviewer = mode === "auto" ? "guardian" : "person";
  const why = "the caller's profile asks for it";
  return { type: "needs_approval", approvalKey: APPROVAL_KEY, reviewer, why };
};
