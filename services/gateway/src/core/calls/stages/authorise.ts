import { Failure, objectOf } from "@toolyard/base";
import { targetOf } from "../call.ts";
import { failed } from "../outcome.ts";
import type { Stage } from "../stage.ts";

/** Refuses a call that lacks the caller's credentials for its server, or that promised to be read-only and is not. */
export const authorise: Stage = (call, next) => {
  const { view, readOnly, params } = call;
  const { server, tool, isBuiltIn } = targetOf(call);
  if (!isBuiltIn) view.requireCredentials(view.get(server.name));
  // A person may have let their client make read-only calls without asking them.
  if (!readOnly || objectOf(tool?.annotations).readOnlyHint === true) return next(call);
  const advice = call.script ? "This script may only read." : "Use tool_call for it.";
  const message = `"${params.name}" is not annotated as read-only, so it was not called. ${advice}`;
  return failed(new Failure("forbidden", message));
};
