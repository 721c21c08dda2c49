import type { Logger } from "@toolyard/telemetry";
import type { Action, Decision } from "./action.ts";

const MAX_RECENT = 12;
const MAX_SUBJECT_LENGTH = 500;

export interface PastAction {
  tool: string;
  subject: string;
  allowed: boolean;
}

/** Logs every decision, and remembers the last few for the guardian. */
export class DecisionLog {
  recent: PastAction[] = [];
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  record({ tool, caller, requestId, subject }: Action, { allowed, by, reason }: Decision): void {
    this.#log.info({ requestId, tool, ...subject, caller, by, reason }, allowed ? "allowed" : "refused");
    const past = { tool, subject: JSON.stringify(subject).slice(0, MAX_SUBJECT_LENGTH), allowed };
    this.recent = [...this.recent, past].slice(-MAX_RECENT);
  }
}
