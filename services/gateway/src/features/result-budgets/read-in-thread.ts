import { once } from "node:events";
import { type JsonObject, jsonBytes, messageOf } from "@toolyard/base";
import { isOutOfMemory, ThreadPool } from "@toolyard/base/threads";
import pLimit, { type LimitFunction } from "p-limit";
import type { Call } from "../../core/calls/call.ts";
import { BYTES_A_TOKEN } from "./budget.ts";
import type { ResultQuery } from "./result-tool.ts";

const TIMEOUT_SECONDS = 15;
const MAX_HEAP_MIB = 512;
const MAX_AT_ONCE = 2;

// This module is in dist/chunks once it is built.
const threads = new ThreadPool(new URL("../result-worker.js", import.meta.url), {
  resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: 8 },
});
const everyone = pLimit(MAX_AT_ONCE);
/** One person's readings take turns, so that they never hold every thread. Their share of memory bounds the queue. */
const byPerson = new Map<string, LimitFunction>();

export interface ReadingTask {
  result: Uint8Array;
  /** With no query, the answer is a summary. */
  query?: ResultQuery;
  maxBytes: number;
}

export interface Reading {
  text: string;
  isError?: boolean;
  /** Whether the structured content is only the text again. */
  repeatsText?: boolean;
}

/** Parses and queries a large result off the main thread. A failure is a reading with `isError`. */
export function readInThread(
  { principal: { person }, caller }: Call,
  result: JsonObject,
  budget: number,
  query?: ResultQuery,
): Promise<Reading> {
  const own = byPerson.get(person) ?? pLimit(1);
  byPerson.set(person, own);
  return own(async () => {
    const done = await everyone(() =>
      read({ result: jsonBytes(result), query, maxBytes: budget * BYTES_A_TOKEN }, caller.signal),
    );
    if (own.pendingCount === 0) byPerson.delete(person);
    return done;
  });
}

async function read(task: ReadingTask, cancelled: AbortSignal): Promise<Reading> {
  if (cancelled.aborted) return { text: messageOf(cancelled.reason), isError: true };
  const thread = threads.take();
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    thread.postMessage(task);
    const [reading] = await once(thread, "message", { signal });
    threads.giveBack(thread);
    return reading;
  } catch (error) {
    void thread.terminate();
    if (!signal.aborted && !isOutOfMemory(error)) return { text: messageOf(error), isError: true };
    const limit = signal.aborted ? `${TIMEOUT_SECONDS} s` : `${MAX_HEAP_MIB} MiB of memory`;
    return { text: `Reading it took over the limit of ${limit}.`, isError: true };
  }
}
