import { readFile } from "node:fs/promises";
import { deferred, messageOf, onAbort } from "@toolyard/base";
import { isOutOfMemory, ThreadPool } from "@toolyard/base/threads";
import {
  type FromThread,
  limitMessage,
  type ScriptError,
  type ScriptTask,
  type ToolReply,
  type ToolRequest,
  type ToThread,
} from "./messages.ts";

const WATCH_INTERVAL_MS = 250;
/** The engine stops a script by itself, but not inside every built-in function. The thread is ended this much later. */
const OVERRUN_MS = 500;

// The types of Node 20 lack this global, and the gateway is checked without those of a browser.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<unknown> };

// This module is in dist/chunks once it is built.
const threads = new ThreadPool(new URL("../script-worker.js", import.meta.url), {
  // QuickJS is compiled once, so that a thread which replaces an ended one need not optimise it again.
  workerData: await WebAssembly.compile(await readFile(new URL("../quickjs.wasm", import.meta.url))),
  // The engine's recursion needs far more stack than a thread usually has.
  resourceLimits: { stackSizeMb: 32, maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 256 },
});

export interface ScriptEnd {
  /** What the script returned: a string as it is, and any other value as JSON. */
  output?: string;
  error?: ScriptError;
  logs: string[];
}

/** Runs a script on a thread of its own. Neither this nor `callTool` rejects. The signal's reason becomes the script's error. */
export async function runScript(
  task: ScriptTask,
  callTool: (request: ToolRequest) => Promise<ToolReply>,
  signal: AbortSignal,
): Promise<ScriptEnd> {
  const thread = threads.take();
  const ended = deferred<Extract<FromThread, { type: "end" }>>();
  const busyUntil = new BigInt64Array(new SharedArrayBuffer(BigInt64Array.BYTES_PER_ELEMENT));
  const logs: string[] = [];
  let isOver = false;
  const send = (message: ToThread): unknown => isOver || thread.postMessage(message);
  const stop = (message: string): void =>
    ended.resolve({ type: "end", error: { message }, isReusable: false });

  function onMessage(message: FromThread): void {
    if (message.type === "end") ended.resolve(message);
    else if (message.type === "log") logs.push(message.text);
    else void callTool(message.request).then((reply) => send({ type: "reply", id: message.id, reply }));
  }
  function onError(error: unknown): void {
    stop(isOutOfMemory(error) ? limitMessage("memoryMebibytes", task.limits) : messageOf(error));
  }
  const watchdog = setInterval(() => {
    const until = Number(Atomics.load(busyUntil, 0));
    if (until > 0 && Date.now() > until + OVERRUN_MS) stop(limitMessage("cpuSeconds", task.limits));
  }, WATCH_INTERVAL_MS);
  const forgetSignal = onAbort(signal, () => stop(messageOf(signal.reason)));
  thread.on("message", onMessage).on("error", onError);
  send({ type: "start", task, busyUntil });

  const { output, error, isReusable } = await ended.promise;
  isOver = true;
  clearInterval(watchdog);
  forgetSignal();
  thread.off("message", onMessage).off("error", onError);
  if (isReusable) threads.giveBack(thread);
  else void thread.terminate();
  return { output, error, logs };
}
