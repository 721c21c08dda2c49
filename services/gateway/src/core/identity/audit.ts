import type { Account } from "./principal.ts";

/** One thing that an account did. */
export interface AuditEvent {
  action: string;
  server?: string;
  requestId?: string;
  /** A tool's or prompt's name on its server, a URI, or the name of what an admin changed. */
  subject?: string;
  outcome: string;
  ms?: number;
  arguments?: string;
  details?: Record<string, unknown>;
}

export interface AuditSink {
  record(account: Account, event: AuditEvent): void;
  /** Writes the events recorded so far. It never rejects. */
  flush(): Promise<void>;
}

/** Where features report who did what. It passes each event to every sink. */
export class Audit implements AuditSink {
  readonly sinks: AuditSink[] = [];

  record(account: Account, event: AuditEvent): void {
    for (const sink of this.sinks) sink.record(account, event);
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
    await Promise.all(this.sinks.map((sink) => sink.flush()));
  }
}
