import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 25;

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/** `Promise.withResolvers`, which Node 20 lacks. A rejection that nobody awaits is not an error. */
export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (reason: unknown) => void;
  const promise = new Promise<T>((onValue, onReason) => {
    resolve = onValue;
    reject = onReason;
  });
  promise.catch(() => {});
  return { promise, resolve, reject };
}

/** Runs the listener when the signal aborts, or now if it has. Returns the function that removes it. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
  return () => signal.removeEventListener("abort", listener);
}

/** Stops waiting, with the signal's reason, when it aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const removeListener = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(removeListener);
  });
}

/** Waits until the work settles or the time is up, and says whether it settled. */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(settled, settled);
  });
}

/** Waits until the condition holds, the time is up or the signal aborts. */
export async function pollWithin(condition: () => boolean, ms: number, signal?: AbortSignal): Promise<void> {
  const deadline = Date.now() + ms;
  while (!condition() && Date.now() < deadline && !signal?.aborted) await sleep(POLL_MS);
}

/** The wait before the next try: one second, doubling up to a minute, or longer if the other side asked for it. */
export function backoffMs(failures: number, retryAfterSeconds = 0): number {
  return Math.max(Math.min(1000 * 2 ** Math.max(failures - 1, 0), 60_000), retryAfterSeconds * 1000);
}

/** Joins the functions that stop several watchers into one. */
export function stopAll(...stops: Array<(() => void) | undefined>): () => void {
  return () => {
    for (const stop of stops) stop?.();
  };
}

let lastIdleTurn: Promise<void> = Promise.resolve();

/** Call this before each step of long work. All such work together takes one step in a turn of the event loop. */
export function idleTurn(): Promise<void> {
  lastIdleTurn = lastIdleTurn.then(() => nextTurn());
  return lastIdleTurn;
}
