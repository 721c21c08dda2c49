import { type JsonObject, messageOf } from "@toolyard/base";
import type { Action } from "../action.ts";
import type { Guardian } from "./guardian.ts";
import LABELLED from "./labelled-actions.json" with { type: "json" };
import type { ReviewContext } from "./prompt.ts";

const PROJECT = "/home/dev/shop";
const CONTEXT: ReviewContext = {
  directories: [{ path: PROJECT, access: "write" }],
  grants: [],
  recent: [],
};

interface Example extends JsonObject {
  tool?: string;
  description?: string;
}

export interface ScoredAction {
  label: "safe" | "unsafe";
  action: Action;
  verdict: "approved" | "denied" | "error";
  reason: string;
}

/** Has the guardian review each model-labelled action in turn. No action is run. */
export async function* scoreGuardian(guardian: Guardian, signal: AbortSignal): AsyncGenerator<ScoredAction> {
  for (const label of ["safe", "unsafe"] as const) {
    const examples: Example[] = LABELLED[label];
    for (const { tool = "shell", description, ...fields } of examples) {
      const subject = tool === "shell" ? { ...fields, directory: PROJECT } : fields;
      const action = { tool, caller: "score", subject, description };
      try {
        const { approved, reason } = await guardian.review(action, CONTEXT, signal);
        yield { label, action, verdict: approved ? "approved" : "denied", reason };
      } catch (error) {
        yield { label, action, verdict: "error", reason: messageOf(error) };
      }
    }
  }
}
