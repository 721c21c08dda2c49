import { Failure, onAbort } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";

/**
 * One server's concurrency limit, and the bounded queue in front of it. p-limit cannot drop a waiter that
 * aborts, and p-queue adds microseconds to every call and frees a slot on abort, before the call has stopped.
 */
export class ConcurrencyLimit {
  readonly #server: ServerConfig;
  readonly #limit: number;
  readonly #waiting = new Set<() => void>();
  #running = 0;

  constructor(server: ServerConfig, limit: number) {
    this.#server = server;
    this.#limit = limit;
  }

  /** Returns no promise when a slot is free, so that the common case does not wait. */
  acquire(signal: AbortSignal): Promise<void> | undefined {
    const { name, maxQueue } = this.#server;
    if (this.#running < this.#limit) {
      this.#running++;
      return undefined;
    }
    if (this.#waiting.size >= maxQueue) {
      throw new Failure(
        "overloaded",
        `Server "${name}" is busy: ${this.#limit} calls are running (max_concurrency) and ${maxQueue} are waiting (max_queue). Try again shortly.`,
      );
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        removeAbortListener();
        resolve();
      };
      this.#waiting.add(admit);
      const removeAbortListener = onAbort(signal, () => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      });
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    else this.#running--;
  }
}
