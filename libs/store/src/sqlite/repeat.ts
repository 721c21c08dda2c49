import { callHandler } from "../call-handler.ts";

/** Runs a task at intervals without keeping the process alive. Returns the function that stops it. */
export function repeat(intervalMs: number, task: () => void, onError: (error: unknown) => void): () => void {
  const timer = setInterval(() => callHandler(task, undefined, onError), intervalMs).unref();
  return () => clearInterval(timer);
}
