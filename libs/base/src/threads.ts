import { setPriority } from "node:os";
import { Worker, type WorkerOptions } from "node:worker_threads";

const MAX_IDLE = 2;
const IDLE_MS = 60_000;
const LOW_PRIORITY = 10;

/** Keeps a few threads of one program warm between tasks. Whoever uses it bounds how many are taken at once. */
export class ThreadPool {
  readonly #program: URL;
  readonly #options: WorkerOptions;
  readonly #idle = new Map<Worker, NodeJS.Timeout>();

  constructor(program: URL, options: WorkerOptions) {
    this.#program = program;
    this.#options = options;
  }

  /** The thread is the caller's alone, until they give it back or terminate it. */
  take(): Worker {
    const [thread] = this.#idle.keys();
    if (!thread) return this.#start();
    this.#forget(thread);
    thread.ref();
    return thread;
  }

  giveBack(thread: Worker): void {
    const end = (): void => {
      this.#forget(thread);
      void thread.terminate();
    };
    thread.unref();
    if (this.#idle.size < MAX_IDLE) this.#idle.set(thread, setTimeout(end, IDLE_MS).unref());
    else end();
  }

  #start(): Worker {
    const thread = new Worker(this.#program, { ...this.#options, env: {} });
    // A task listens for errors itself. One that comes between tasks must not end the process.
    return thread.on("error", () => this.#forget(thread));
  }

  #forget(thread: Worker): void {
    clearTimeout(this.#idle.get(thread));
    this.#idle.delete(thread);
  }
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof Error && "code" in error && error.code === "ERR_WORKER_OUT_OF_MEMORY";
}

/** A thread calls this to let the main thread go first. Only Linux gives each thread a priority of its own. */
export function lowerThreadPriority(): void {
  try {
    if (process.platform === "linux") setPriority(LOW_PRIORITY);
  } catch {
    // The whole process already runs at a lower priority than this.
  }
}
