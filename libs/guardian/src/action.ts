import type { JsonObject } from "@toolyard/base";

/** An action that a caller has requested, exactly as it would be carried out. */
export interface Action {
  tool: string;
  caller: string;
  requestId?: string;
  /** The target, such as a path, or a command and its directory. The target is logged. */
  subject: JsonObject;
  /** The other arguments, such as a file's new content. They are shown to the approver and never logged. */
  details?: JsonObject;
  /** The caller's explanation, which has no effect on what is done. */
  description?: string;
}

export interface Decision {
  allowed: boolean;
  by: "rule" | "grant" | "person" | "guardian" | "guardian's cache" | "yolo" | "nobody";
  reason?: string;
}
