import { StoreError } from "../store-error.ts";

const MAX_MESSAGES = 10_000;
const MAX_MIB = 128;

/** Handles one channel's messages one after another, and bounds how many may wait. */
export class Backlog {
  #tail: Promise<unknown> = Promise.resolve();
  #messages = 0;
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#messages === 0;
  }

  async add<T>(bytes: number, step: () => T | Promise<T>): Promise<T> {
    if (this.#messages >= MAX_MESSAGES) throw overflow(`${MAX_MESSAGES} messages`);
    if (this.#bytes + bytes > MAX_MIB * 1024 * 1024) throw overflow(`${MAX_MIB} MiB`);

    this.#messages += 1;
    this.#bytes += bytes;
    const result = this.#tail.then(step, step);
    this.#tail = result;
    try {
      return await result;
    } finally {
      this.#messages -= 1;
      this.#bytes -= bytes;
    }
  }
}

function overflow(limit: string): StoreError {
  return new StoreError(
    `A message was dropped because its channel's backlog would pass the limit of ${limit}. Send less at a time.`,
  );
}
