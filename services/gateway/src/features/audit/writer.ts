import { setImmediate } from "node:timers/promises";
import { bounded, messageOf } from "@toolyard/base";
import { NotRun } from "@toolyard/dispatch";
import { type AuditEntry, type AuditJournal, auditId, newAuditWriter } from "@toolyard/store";
import type { Counter, Logger, Metrics } from "@toolyard/telemetry";
import type { AuditEvent, AuditSink, StartedEvent } from "../../core/identity/audit.ts";
import { isStartUpAccount } from "../../core/identity/authenticator.ts";
import type { Account } from "../../core/identity/principal.ts";

const FLUSH_MS = 250;
/** While calls run, the journal is written at least this often, which shows that their gateway is alive. */
const RENEW_MS = 2000;
const BATCH_ENTRIES = 500;
const MAX_WAITING = 50_000;
/** No text in an entry is longer, whichever feature recorded it. */
const MAX_TEXT_LENGTH = 4096;

interface WriterDeps {
  journal: AuditJournal;
  /** Passes the outbox on to the storage. It never rejects. */
  deliver(): Promise<void>;
  log: Logger;
  metrics: Metrics;
}

/** Writes this process's events to the journal: a call's start before it is sent, and outcomes in batches. */
export class AuditWriter implements AuditSink {
  readonly #deps: WriterDeps;
  readonly #id = newAuditWriter();
  readonly #droppedMetric: Counter<never>;
  /** The calls that have started and have no outcome yet, by the function that ends each. Entries are JSON. */
  readonly #running = new Map<() => void, string>();
  readonly #waiting: string[] = [];
  /** The starts of this turn of the event loop, which share one write. */
  #group: { texts: string[]; written: Promise<void> } | undefined;
  #count = 0;
  #dropped = 0;
  #isDirty = false;
  #timer: NodeJS.Timeout | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #committing: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(deps: WriterDeps) {
    this.#deps = deps;
    const help = "Audit events that were dropped, because the store was down for too long.";
    this.#droppedMetric = deps.metrics.counter("audit_dropped_total", help, []);
  }

  record(account: Account, event: AuditEvent): void {
    if (this.#waiting.length < MAX_WAITING) this.#waiting.push(this.#textOf(account, event, event.outcome));
    else {
      this.#dropped++;
      this.#droppedMetric.inc();
    }
    this.#flushSoon();
  }

  async begin(account: Account, event: StartedEvent): Promise<() => void> {
    const text = this.#textOf(account, event, "outcome_unknown");
    const end = (): void => {
      if (this.#running.delete(end)) this.#flushSoon();
    };
    this.#running.set(end, text);
    this.#renewal ??= setTimeout(() => this.#renew(), RENEW_MS).unref();
    this.#group ??= { texts: [], written: this.#writeGroup() };
    this.#group.texts.push(text);
    try {
      await this.#group.written;
    } catch (error) {
      // The start-up tokens are how an operator works while the store is down.
      if (isStartUpAccount(account)) return end;
      end();
      throw new NotRun(`${messageOf(error)} The audit log could not be written, so nothing was run.`);
    }
    return end;
  }

  /** It never rejects. What cannot be written waits for the next try. */
  async flush(): Promise<void> {
    this.#committing = this.#committing.then(() => this.#commit()).catch(() => this.#flushSoon());
    await this.#committing;
    await this.#deps.deliver();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#renewal);
    await this.flush();
    const lost = this.#waiting.length + this.#dropped;
    if (lost > 0) this.#deps.log.error(`${lost} entries of the audit log could not be written.`);
  }

  #textOf(account: Account, event: StartedEvent & Pick<AuditEvent, "ms">, outcome: string): string {
    const time = Date.now();
    // The fields are written out, since on Node 20 a spread that adds keys is slow to garbage-collect.
    const entry = {
      id: auditId(time, this.#id, this.#count++),
      time,
      user: account.name,
      userId: account.id,
      credential: account.credential,
      tokenLabel: account.tokenLabel,
      client: event.client ?? account.client,
      address: account.address,
      action: event.action,
      requestId: event.requestId,
      traceId: event.traceId,
      server: event.server,
      subject: event.subject,
      asked: event.asked,
      outcome,
      reason: event.reason,
      ms: event.ms,
      arguments: event.arguments,
      details: event.details,
    } satisfies Record<keyof AuditEntry, unknown>;
    const text = JSON.stringify(entry);
    return text.length > MAX_TEXT_LENGTH ? JSON.stringify(bounded(entry, MAX_TEXT_LENGTH)) : text;
  }

  async #writeGroup(): Promise<void> {
    await setImmediate();
    const texts = this.#group?.texts ?? [];
    this.#group = undefined;
    await this.#deps.journal.addRunning(String(this.#id), arrayOf(texts));
  }

  #renew(): void {
    this.#renewal = undefined;
    if (this.#running.size === 0 || this.#isClosed) return;
    this.#renewal = setTimeout(() => this.#renew(), RENEW_MS).unref();
    this.#flushSoon();
  }

  #flushSoon(): void {
    this.#isDirty = true;
    if (this.#isClosed) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.flush();
    }, FLUSH_MS).unref();
  }

  /** One write swaps the ended calls' starts for their outcomes, so a crash leaves exactly one of the two. */
  async #commit(): Promise<void> {
    if (!this.#isDirty) return;
    this.#isDirty = false;
    const { length } = this.#waiting;
    const batches: string[] = [];
    for (let at = 0; at < length; at += BATCH_ENTRIES)
      batches.push(arrayOf(this.#waiting.slice(at, at + BATCH_ENTRIES)));
    const running = this.#running.size > 0 ? arrayOf([...this.#running.values()]) : undefined;
    await this.#deps.journal.commit(String(this.#id), running, batches);
    this.#waiting.splice(0, length);
    if (this.#dropped === 0) return;
    const gap = { action: "audit.gap", outcome: "dropped", details: { entries: this.#dropped } };
    this.#dropped = 0;
    this.record({ id: "", name: "", credential: "" }, gap);
    await this.#commit();
  }
}

function arrayOf(texts: string[]): string {
  return `[${texts.join()}]`;
}
