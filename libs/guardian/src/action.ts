import type { JsonObject } from "@toolyard/base";

/** Something that a caller wants done, exactly as it would be done. */
export interface Action {
  tool: string;
  caller: string;
  requestId?: string;
  /** What is acted on: a path, or a command and its directory. It is logged. */
  subject: JsonObject;
  /** The rest, such as a file's new content. It is shown to the approver and never logged. */
  details?: JsonObject;
  /** The caller's own account of it, which changes nothing that is done. */
  description?: string;
}

export interface Decision {
  allowed: boolean;
  by: "rule" | "grant" | "person" | "guardian" | "guardian's cache" | "yolo" | "nobody";
  reason?: string;
}
