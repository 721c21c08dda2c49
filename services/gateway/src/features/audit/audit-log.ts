import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { AuditEvent, AuditSink } from "../../core/identity/audit.ts";
import type { Account } from "../../core/identity/principal.ts";

const LOG = "audit";
const FLUSH_MS = 250;
const BATCH_ENTRIES = 500;
const MAX_WAITING = 50_000;
const BATCHES_A_READ = 100;
/** Replicas' clocks differ, so their batches are in order of time only to within this. */
const SKEW_MS = 60_000;

export interface AuditEntry extends AuditEvent {
  time: number;
  user: string;
  userId: string;
  credential: string;
}

interface Batch {
  at: number;
  entries: AuditEntry[];
}

/** The audit log in the store. Entries are written in batches, so that no call waits for the store. */
export class AuditLog implements AuditSink {
  readonly #store: Store;
  readonly #keepMs: number;
  readonly #log: Logger;
  readonly #waiting: AuditEntry[] = [];
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(store: Store, keepMs: number, log: Logger) {
    this.#store = store;
    this.#keepMs = keepMs;
    this.#log = log;
  }

  record({ id, name, credential }: Account, event: AuditEvent): void {
    if (this.#waiting.length >= MAX_WAITING) this.#dropped++;
    else this.#waiting.push({ time: Date.now(), user: name, userId: id, credential, ...event });
    this.#flushSoon();
  }

  /** It never rejects. What cannot be written waits for the next try. */
  flush(): Promise<void> {
    this.#writing = this.#writing.then(() => this.#write()).catch(() => this.#flushSoon());
    return this.#writing;
  }

  async close(): Promise<void> {
    await this.flush();
    clearTimeout(this.#timer);
    const lost = this.#waiting.length + this.#dropped;
    if (lost > 0) this.#log.error(`${lost} entries of the audit log could not be written.`);
  }

  /** The entries that follow the one with the id `after`, newest first, as far back as `since`. */
  async *read(since: number, after?: string): AsyncGenerator<AuditEntry & { id: string }> {
    await this.flush();
    const oldest = Math.max(since, Date.now() - this.#keepMs);
    let [from, position] = after?.split(".") ?? [];
    for (;;) {
      const records = await this.#store.readLog(LOG, BATCHES_A_READ, from);
      for (const { id, text } of records) {
        const { at, entries }: Batch = JSON.parse(text);
        if (at < oldest - SKEW_MS) return;
        const unread = id === from ? entries.slice(0, Number(position)) : entries;
        for (const [index, entry] of [...unread.entries()].reverse()) {
          if (entry.time >= oldest) yield { id: `${id}.${index}`, ...entry };
        }
      }
      if (records.length < BATCHES_A_READ) return;
      [from, position] = [records.at(-1)?.id, "0"];
    }
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.flush();
    }, FLUSH_MS).unref();
  }

  async #write(): Promise<void> {
    for (let left = this.#waiting.length; left > 0; ) {
      const batch: Batch = { at: Date.now(), entries: this.#waiting.slice(0, Math.min(left, BATCH_ENTRIES)) };
      await this.#store.append(LOG, JSON.stringify(batch), this.#keepMs);
      left -= this.#waiting.splice(0, batch.entries.length).length;
    }
    if (this.#dropped === 0) return;
    const gap = { action: "audit.gap", outcome: "dropped", details: { entries: this.#dropped } };
    this.#dropped = 0;
    this.record({ id: "", name: "", credential: "" }, gap);
  }
}
