import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Counts, type Deferred, deferred, MIB, mebibytes, objectOf, sumOf } from "@toolyard/base";
import { FilterError } from "./filter-error.ts";
import type { ScanReport, ScanRequest } from "./thread/scan-request.ts";

const MAX_LENGTH = 16 * MIB;
const TIMEOUT_SECONDS = 10;
const MAX_HEAP_MIB = 512;
const MAX_WAITING_EACH = 64 * MIB;
const MAX_WAITING = 256 * MIB;
/** A scan counts as at least this much, which also bounds how many can wait. */
const MIN_WEIGHT = 64 * 1024;
const MAX_WAIT_SECONDS = 30;
const IDLE_MS = 60_000;

interface QueuedScan {
  request: ScanRequest;
  report: Deferred<ScanReport>;
  queuedAt: number;
}

/**
 * Scans in a thread, because secretlint's expressions can backtrack, and only a thread can be stopped in one.
 * People take turns, so that one person's slow scans delay each of another's by one scan at most.
 */
export class Scanner {
  readonly #createWorker: () => Worker;
  readonly #timeoutSeconds: number;
  readonly #queues = new Map<string, QueuedScan[]>();
  readonly #waiting = new Counts();
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(createWorker = builtWorker, timeoutSeconds = TIMEOUT_SECONDS) {
    this.#createWorker = createWorker;
    this.#timeoutSeconds = timeoutSeconds;
  }

  /** It rejects only with a `FilterError`. */
  async scan(person: string, request: ScanRequest): Promise<ScanReport> {
    const length = sumOf(request.texts.map((text) => text.length));
    if (length > MAX_LENGTH)
      throw new FilterError("too_large", `filters read at most ${mebibytes(MAX_LENGTH)} of text`);
    const weight = Math.max(length, MIN_WEIGHT);
    if (this.#waiting.get(person) + weight > MAX_WAITING_EACH || this.#waiting.total + weight > MAX_WAITING) {
      const limit = `${mebibytes(MAX_WAITING_EACH)} for one person, and ${mebibytes(MAX_WAITING)} in all`;
      throw new FilterError("overloaded", `the text that waits for the filters is at its limit of ${limit}`);
    }
    const queued = { request, report: deferred<ScanReport>(), queuedAt: Date.now() };
    const isIdle = this.#queues.size === 0;
    if (!this.#queues.get(person)?.push(queued)) this.#queues.set(person, [queued]);
    this.#waiting.add(person, weight);
    if (isIdle) void this.#work();
    return queued.report.promise.finally(() => this.#waiting.add(person, -weight));
  }

  async stopWorker(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }

  async #work(): Promise<void> {
    clearTimeout(this.#idleTimer);
    // A map's iterator also reaches the entries that are added meanwhile, in their order.
    for (const [person, queue] of this.#queues) {
      const next = queue.shift();
      if (next) await this.#run(next).then(next.report.resolve, next.report.reject);
      this.#queues.delete(person);
      if (queue.length > 0) this.#queues.set(person, queue);
    }
    this.#idleTimer = setTimeout(() => this.stopWorker(), IDLE_MS).unref();
  }

  async #run({ request, queuedAt }: QueuedScan): Promise<ScanReport> {
    if (Date.now() - queuedAt > MAX_WAIT_SECONDS * 1000)
      throw new FilterError(
        "overloaded",
        `the filters were busy for over the limit of ${MAX_WAIT_SECONDS} s`,
      );
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), this.#timeoutSeconds * 1000);
    try {
      // An error that comes while nothing waits for the thread must not end the process.
      this.#worker ??= this.#createWorker().on("error", () => {});
      this.#worker.unref();
      this.#worker.postMessage(request);
      return (await once(this.#worker, "message", { signal: timeout.signal }))[0];
    } catch (error) {
      await this.stopWorker();
      if (timeout.signal.aborted)
        throw new FilterError("too_large", `filtering took over the limit of ${this.#timeoutSeconds} s`);
      const { code, name } = objectOf(error);
      if (code === "ERR_WORKER_OUT_OF_MEMORY")
        throw new FilterError("too_large", `filtering took over the limit of ${MAX_HEAP_MIB} MiB of memory`);
      // The error's message could quote the text.
      throw new FilterError("unavailable", `the filters' thread failed (${code ?? name})`);
    } finally {
      clearTimeout(timer);
    }
  }
}

function builtWorker(): Worker {
  // This module is in dist/chunks once it is built.
  return new Worker(new URL("../filters-worker.js", import.meta.url), {
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB },
  });
}
