import { deferred, unlessAborted } from "@toolyard/base";

/**
 * Lets one job at a time wait for each server, in order. The others keep no arguments in memory, and take
 * no places in the server's own queue, which callers who are waiting need.
 */
export class ServerQueues {
  readonly #last = new Map<string, Promise<unknown>>();

  /** Resolves with the function that ends the turn. */
  async take(server: string, signal: AbortSignal): Promise<() => void> {
    const before = this.#last.get(server) ?? Promise.resolve();
    const ended = deferred();
    const last = before.then(() => ended.promise);
    this.#last.set(server, last);
    void last.then(() => this.#last.get(server) === last && this.#last.delete(server));
    await unlessAborted(before, signal).catch((error) => {
      ended.resolve();
      throw error;
    });
    return ended.resolve;
  }
}
