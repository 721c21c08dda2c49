import type { AuditEntry } from "@toolyard/store";
import type { Account } from "./principal.ts";

/** One thing that an account did. */
export type AuditEvent = Omit<
  AuditEntry,
  "id" | "time" | "user" | "userId" | "credential" | "tokenLabel" | "address"
>;

/** An action that is about to reach a server. It has no outcome yet. */
export type StartedEvent = Omit<AuditEvent, "outcome" | "ms">;

/** Stands in for whoever made a change that did not come through Toolyard. No user's name has brackets. */
export function sourceAccount(source: string): Account {
  return { id: `(${source})`, name: `(${source})`, credential: "" };
}

export interface AuditSink {
  record(account: Account, event: AuditEvent): void;
  /**
   * Stores the event, so that it is logged as `outcome_unknown` if this process dies. If this rejects, do not
   * go on with the action. Call the function that it resolves with once the outcome has been recorded.
   */
  begin(account: Account, event: StartedEvent): Promise<() => void>;
  /** Writes the events recorded so far. It never rejects. */
  flush(): Promise<void>;
}

/** Where features report who did what. It passes each event to the sink, if a feature has set one. */
export class Audit implements AuditSink {
  sink: AuditSink | undefined;
  onRecord: AuditSink["record"] | undefined;

  record(account: Account, event: AuditEvent): void {
    this.onRecord?.(account, event);
    this.sink?.record(account, event);
  }

  begin(account: Account, event: StartedEvent): Promise<() => void> {
    return this.sink?.begin(account, event) ?? Promise.resolve(() => {});
  }

  /** Records an administrative change, and resolves once it is written. */
  recordChange(
    account: Account,
    action: string,
    subject: string,
    details?: AuditEvent["details"],
  ): Promise<void> {
    const server = /^(server|node)\./.test(action) ? subject : undefined;
    this.record(account, { action, server, subject, outcome: "ok", details });
    return this.flush();
  }

  async flush(): Promise<void> {
    await this.sink?.flush();
  }
}
