import { deferred, settlesWithin, stringifyJson } from "@toolyard/base";
import { StoreError } from "@toolyard/store";
import type { Context } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { isFinished, type Job } from "./job.ts";
import { checkStreams } from "./limits.ts";
import type { JobRecords } from "./records.ts";

/** After this long with no change, the job is read again and the client is sent a keep-alive. */
const QUIET_MS = 5000;

type ShowJob = (job: Job) => Promise<unknown>;

/** Jobs as event streams. Each event is the whole job, so a slow reader skips states and nothing piles up. */
export class JobStreams {
  readonly #records: JobRecords;
  readonly #open = new Set<() => void>();

  constructor(records: JobRecords) {
    this.#records = records;
  }

  open(c: Context, id: string, show: ShowJob): Response {
    checkStreams(this.#open.size + 1);
    c.header("x-accel-buffering", "no");
    return streamSSE(c, (stream) => this.#follow(stream, id, show));
  }

  /** Ends the streams, so that their clients reconnect elsewhere. */
  close(): void {
    for (const end of this.#open) end();
  }

  async #follow(stream: SSEStreamingApi, id: string, show: ShowJob): Promise<void> {
    let changed = deferred();
    const end = (): void => {
      this.#open.delete(end);
      changed.resolve();
    };
    this.#open.add(end);
    stream.onAbort(end);
    const stopWatching = this.#records.changes.watch(id, () => changed.resolve());
    try {
      for (let sent = ""; this.#open.has(end); await settlesWithin(changed.promise, QUIET_MS)) {
        changed = deferred();
        const now = await this.#read(id, show);
        if (now.data === undefined || now.data === sent) await stream.write(": keep-alive\n\n");
        else await stream.writeSSE({ data: now.data });
        sent = now.data ?? sent;
        if (now.isLast) return;
      }
    } finally {
      stopWatching();
      end();
    }
  }

  async #read(id: string, show: ShowJob): Promise<{ data?: string; isLast: boolean }> {
    try {
      const job = await this.#records.find(id);
      return { data: job && stringifyJson(await show(job)), isLast: !job || isFinished(job) };
    } catch (error) {
      if (error instanceof StoreError) return { isLast: false };
      throw error;
    }
  }
}
