import { deferred, isFailure, jsonBytes, settlesWithin } from "@toolyard/base";
import { StoreError } from "@toolyard/store";
import type { Context } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { writeEvent } from "../../inbound/http/json.ts";
import { isFinished, type Job } from "./lifecycle/job.ts";
import { checkStreams } from "./lifecycle/limits.ts";
import type { JobRecords } from "./lifecycle/records.ts";

/** After this long with no change, the job is read again and the client is sent a keep-alive. */
const QUIET_MS = 5000;

type ShowJob = (job: Job) => Promise<unknown>;

export type JobStreams = ReturnType<typeof createJobStreams>;

/** Jobs as event streams. Each event is the whole job, so a slow reader skips states and nothing piles up. */
export function createJobStreams(records: JobRecords) {
  const openStreams = new Set<() => void>();

  function open(c: Context, id: string, show: ShowJob): Response {
    checkStreams(openStreams.size + 1);
    c.header("x-accel-buffering", "no");
    return streamSSE(c, (stream) => follow(stream, id, show));
  }

  /** Ends the streams, so that their clients reconnect elsewhere. */
  function close(): void {
    for (const end of openStreams) end();
  }

  async function follow(stream: SSEStreamingApi, id: string, show: ShowJob): Promise<void> {
    let changed = deferred();
    const end = (): void => {
      openStreams.delete(end);
      changed.resolve();
    };
    openStreams.add(end);
    stream.onAbort(end);
    const stopWatching = records.changes.watch(id, () => changed.resolve());
    try {
      for (
        let sent: Buffer = Buffer.alloc(0);
        openStreams.has(end);
        await settlesWithin(changed.promise, QUIET_MS)
      ) {
        changed = deferred();
        const now = await read(id, show);
        if (now.data === undefined || now.data.equals(sent)) await stream.write(": keep-alive\n\n");
        else await writeEvent(stream, now.data);
        sent = now.data ?? sent;
        if (now.isLast) return;
      }
    } finally {
      stopWatching();
      end();
    }
  }

  async function read(id: string, show: ShowJob): Promise<{ data?: Buffer; isLast: boolean }> {
    try {
      const job = await records.find(id);
      return { data: job && jsonBytes(await show(job)), isLast: !job || isFinished(job) };
    } catch (error) {
      if (error instanceof StoreError || isFailure(error, "overloaded")) return { isLast: false };
      throw error;
    }
  }

  return { open, close };
}
