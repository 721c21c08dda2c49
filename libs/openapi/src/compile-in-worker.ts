import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf, objectOf } from "@toolyard/base";
import type { CompiledApi } from "./compile.ts";
import { type Document, unreadable } from "./description/read-document.ts";
import type { Operation } from "./model/operation.ts";

const TIMEOUT_SECONDS = 60;
const MAX_HEAP_MIB = 512;

/** The APIs that are in use, by their descriptions' digests. People with credentials of their own share one. */
const compiled = new Map<string, WeakRef<CompiledApi>>();
let lastTurn: Promise<unknown> = Promise.resolve();

/** Compiles one description at a time, within bounds of time and memory. */
export async function compileInWorker(document: Document): Promise<CompiledApi> {
  const digest = Buffer.from(await crypto.subtle.digest("SHA-256", document.bytes));
  const key = `${digest.toString("hex")} ${document.url}`;
  const known = compiled.get(key)?.deref();
  if (known) return known;
  const turn = lastTurn.then(async () => {
    const api = compiled.get(key)?.deref() ?? (await runWorker(document));
    for (const [other, reference] of compiled) if (!reference.deref()) compiled.delete(other);
    if (!api.hasOtherDocuments) compiled.set(key, new WeakRef(api));
    return api;
  });
  lastTurn = turn.then(
    () => {},
    () => {},
  );
  return turn;
}

async function runWorker(document: Document): Promise<CompiledApi> {
  // This module is in dist/chunks once it is built.
  const worker = new Worker(new URL("../openapi-worker.js", import.meta.url), {
    workerData: document,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: 8 },
  });
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const messages = on(worker, "message", { signal });
  const operations: Operation[] = [];
  try {
    for (;;) {
      const [part]: [CompiledApi] = (await messages.next()).value;
      if (part.operations.length === 0) return { ...part, operations };
      operations.push(...part.operations);
      setImmediate(() => worker.postMessage("next"));
    }
  } catch (error) {
    if (signal.aborted) throw unreadable(`reading it took over the limit of ${TIMEOUT_SECONDS} s`);
    if (objectOf(error).code === "ERR_WORKER_OUT_OF_MEMORY")
      throw unreadable(`reading it took over the limit of ${MAX_HEAP_MIB} MiB of memory`);
    throw unreadable(messageOf(error));
  } finally {
    await worker.terminate();
  }
}
