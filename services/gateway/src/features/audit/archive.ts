import { setImmediate } from "node:timers/promises";
import { messageOf, settlesWithin } from "@toolyard/base";
import {
  type AuditBatch,
  type AuditStorage,
  BUCKETS,
  openPostgresAudit,
  type StoreAudit,
} from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";

const SWEEP_MS = 2000;
const RETENTION_SWEEP_MS = 60_000;
/** A gateway that has calls running, and has not written its journal for this long, counts as dead. */
const SILENT_MS = 10_000;
/** How long a request, or a start, waits for entries to reach the storage. They are safe in the store meanwhile. */
const WAIT_MS = 2000;
const ENTRIES_A_WRITE = 500;

export interface ArchiveDeps {
  store: { audit: StoreAudit };
  auditUrl: string | undefined;
  longLived: boolean;
  log: Logger;
  metrics: Metrics;
}

/** Keeps the audit log's storage: fills it from the journal and from older places, and applies the retention. */
export class AuditArchive {
  storage: AuditStorage;
  readonly #deps: ArchiveDeps;
  readonly #keepMs: number;
  #postgres: Awaited<ReturnType<typeof openPostgresAudit>> | undefined;
  #delivering: Promise<void> = Promise.resolve();
  #queuedDelivery: Promise<void> | undefined;
  #tidying: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #prunedAt = Number.NEGATIVE_INFINITY;
  #hasFormat1 = true;
  #wasStoreUp = true;
  #isUp = true;
  #isClosed = false;

  constructor(deps: ArchiveDeps, keepMs: number) {
    this.#deps = deps;
    this.#keepMs = keepMs;
    const { metrics, store } = deps;
    this.storage = store.audit.storage;
    metrics.observe("audit_storage_up", "Whether the audit log's storage takes writes.", [], () =>
      Number(this.#isUp),
    );
    metrics.observe("audit_outbox_batches", "Batches of audit events that wait in the store.", [], () =>
      store.audit.journal.countBatches(),
    );
  }

  /** The time of the oldest entry that may still be read. */
  get oldest(): number {
    return Date.now() - this.#keepMs;
  }

  async start(): Promise<void> {
    const { auditUrl, longLived } = this.#deps;
    if (auditUrl) this.#postgres = await openPostgresAudit(auditUrl);
    this.storage = this.#postgres ?? this.storage;
    await settlesWithin(this.#sweep(), WAIT_MS);
    if (longLived) this.#timer = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  }

  /** Passes the outbox on to the storage. It never rejects, and during an outage it leaves that to the sweep. */
  async deliver(): Promise<void> {
    if (this.#isUp) await settlesWithin(this.#queueDelivery(), WAIT_MS);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    const closed = Promise.all([this.#delivering, this.#tidying]).then(() => this.#postgres?.close());
    await settlesWithin(closed, WAIT_MS);
  }

  async #sweep(): Promise<void> {
    try {
      // After an outage of the store every gateway looks dead, so they get one sweep's time to write again.
      await this.#deps.store.audit.journal.recover(this.#wasStoreUp ? SILENT_MS : Date.now());
      this.#wasStoreUp = true;
    } catch {
      // The store reports its own outages.
      this.#wasStoreUp = false;
      return;
    }
    await this.#queueDelivery();
    this.#tidying ??= this.#tidy()
      .catch((error) => this.#report(error))
      .finally(() => {
        this.#tidying = undefined;
      });
    await this.#tidying;
  }

  /** Callers who ask during one delivery share the next. */
  #queueDelivery(): Promise<void> {
    this.#queuedDelivery ??= this.#delivering.then(async () => {
      this.#queuedDelivery = undefined;
      try {
        await this.#move(this.#deps.store.audit.journal.oldestBatch);
        if (this.#isUp || this.#isClosed) return;
        // An empty outbox proves nothing about the storage.
        await this.storage.add([]);
        this.#isUp = true;
        this.#deps.log.info("The audit log is being written again.");
      } catch (error) {
        this.#report(error);
      }
    });
    this.#delivering = this.#queuedDelivery;
    return this.#delivering;
  }

  /** Moves history into the storage, and deletes what has expired. Replicas may do this at the same time. */
  async #tidy(): Promise<void> {
    const { journal, storage: inStore } = this.#deps.store.audit;
    if (this.#hasFormat1) await this.#move(journal.oldestOfFormat1);
    this.#hasFormat1 = false;
    if (this.#postgres) await this.#move(inStore.oldestBatch);
    // A single command may have other settings than the gateway whose store it shares.
    if (!this.#deps.longLived || performance.now() - this.#prunedAt < RETENTION_SWEEP_MS) return;
    for (const storage of new Set([this.storage, inStore])) {
      await this.#repeat(() => storage.deleteEntries(this.oldest));
      for (const { width, keepMs } of BUCKETS) {
        await this.#repeat(() =>
          storage.deleteCounters(width, Math.max(this.oldest, Date.now() - keepMs) - width),
        );
      }
    }
    this.#prunedAt = performance.now();
  }

  /** A batch is removed only once it is stored, and storing it again changes nothing. */
  #move(oldestBatch: () => Promise<AuditBatch | undefined>): Promise<void> {
    return this.#repeat(async () => {
      const batch = await oldestBatch();
      if (!batch) return false;
      for (let at = 0; at < batch.entries.length; at += ENTRIES_A_WRITE) {
        if (at > 0) await setImmediate();
        await this.storage.add(batch.entries.slice(at, at + ENTRIES_A_WRITE));
      }
      await batch.remove();
      return true;
    });
  }

  async #repeat(step: () => Promise<boolean>): Promise<void> {
    // SQLite answers at once, so other work needs a turn between steps.
    while (!this.#isClosed && (await step())) await setImmediate();
  }

  #report(error: unknown): void {
    if (this.#isUp && !this.#isClosed)
      this.#deps.log.warn(`${messageOf(error)} The audit log's entries wait until it can be written.`);
    this.#isUp = false;
  }
}
