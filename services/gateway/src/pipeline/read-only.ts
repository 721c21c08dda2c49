import { Failure, objectOf } from "@toolyard/base";
import type { Request } from "./pipeline.ts";
import type { Target } from "./resolve.ts";

/** A person may have allowed such a call unseen, so it must not reach a tool that can change anything. */
export function checkReadOnly({ readOnly, params }: Request, { tool }: Target): void {
  if (!readOnly || objectOf(tool?.annotations).readOnlyHint === true) return;
  throw new Failure(
    "forbidden",
    `"${params.name}" is not annotated as read-only, so it was not called. Use tool_call for it.`,
  );
}
