import { Failure, onAbort } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";

/** One server's concurrency limit, and the bounded queue in front of it. */
export class Slots {
  readonly #server: ServerConfig;
  readonly #limit: number;
  readonly #waiting = new Set<() => void>();
  #taken = 0;

  constructor(server: ServerConfig, limit: number) {
    this.#server = server;
    this.#limit = limit;
  }

  /** Returns nothing when a slot was free, so that the common case does not wait for a promise. */
  take(signal: AbortSignal): Promise<void> | undefined {
    const { name, maxQueue } = this.#server;
    if (this.#taken < this.#limit) {
      this.#taken++;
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
        forget();
        resolve();
      };
      this.#waiting.add(admit);
      const forget = onAbort(signal, () => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      });
    });
  }

  free(): void {
    const [next] = this.#waiting;
    if (next) {
      this.#waiting.delete(next);
      next();
    } else {
      this.#taken--;
    }
  }
}
