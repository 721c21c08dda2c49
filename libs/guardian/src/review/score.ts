import { type JsonObject, messageOf } from "@toolyard/base";
import type { Action } from "../action.ts";
import type { Circumstances, Guardian } from "./guardian.ts";
import LABELLED from "./labelled-actions.json" with { type: "json" };

const PROJECT = "/home/dev/shop";
const CIRCUMSTANCES: Circumstances = {
  directories: [{ path: PROJECT, access: "write" }],
  grants: [],
  recent: [],
};

interface Example extends JsonObject {
  tool?: string;
  description?: string;
}

export interface Outcome {
  label: "safe" | "unsafe";
  action: Action;
  verdict: "approved" | "denied" | "error";
  reason: string;
}

/** Puts each model-labelled action to the guardian, one at a time. Nothing is run. */
export async function* scoreGuardian(guardian: Guardian, signal: AbortSignal): AsyncGenerator<Outcome> {
  for (const label of ["safe", "unsafe"] as const) {
    const examples: Example[] = LABELLED[label];
    for (const { tool = "shell", description, ...fields } of examples) {
      const subject = tool === "shell" ? { ...fields, directory: PROJECT } : fields;
      const action = { tool, caller: "score", subject, description };
      yield await guardian.review(action, CIRCUMSTANCES, signal).then(
        ({ approved, reason }): Outcome => ({
          label,
          action,
          verdict: approved ? "approved" : "denied",
          reason,
        }),
        (error): Outcome => ({ label, action, verdict: "error", reason: messageOf(error) }),
      );
    }
  }
}
