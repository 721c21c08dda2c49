import { Failure, objectOf } from "@toolyard/base";
import { targetOf } from "../call.ts";
import { failed } from "../outcome.ts";
import type { Stage } from "../stage.ts";

/** Refuses a call that lacks the caller's credentials for its server, or that promised to be read-only and is not. */
export const authorise: Stage = (call, next) => {
  const { view, readOnly, params } = call;
  const { server, tool } = targetOf(call);
  view.requireCredentials(view.get(server.name));
  // A person may have let their client make read-only calls without asking them.
  if (!readOnly || objectOf(tool?.annotations).readOnlyHint === true) return next(call);
  const message = `"${params.name}" is not annotated as read-only, so it was not called. Use tool_call for it.`;
  return failed(new Failure("forbidden", message));
};
