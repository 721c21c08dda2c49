import { deferred, unlessAborted } from "@toolyard/base";
import { type Job, personOf } from "./job.ts";

/**
 * Lets one job of each person at a time wait for each server, in order. The others keep no arguments in
 * memory, and the server's own queue takes turns between people.
 */
export class ServerQueues {
  readonly #last = new Map<string, Promise<unknown>>();

  /** Resolves with the function that ends the turn. */
  async take(job: Job, signal: AbortSignal): Promise<() => void> {
    const key = `${personOf(job)} ${job.server}`;
    const before = this.#last.get(key) ?? Promise.resolve();
    const ended = deferred();
    const last = before.then(() => ended.promise);
    this.#last.set(key, last);
    void last.then(() => this.#last.get(key) === last && this.#last.delete(key));
    await unlessAborted(before, signal).catch((error) => {
      ended.resolve();
      throw error;
    });
    return ended.resolve;
  }
}
