import { EventEmitter } from "node:events";
import type { Store } from "../store.ts";

/**
 * Tells every process on the store that the thing with some id has changed. An announcement can be
 * lost in an outage, so a watcher that must not miss one also polls.
 */
export class ChangeFeed {
  readonly #store: Store;
  readonly #channel: string;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(store: Store, channel: string) {
    this.#store = store;
    this.#channel = channel;
  }

  /** Watchers hear nothing until this has resolved. */
  async listen(): Promise<void> {
    await this.#store.subscribe(this.#channel, (id) => this.#events.emit(`changed ${id}`));
  }

  announce(id: string): Promise<boolean> {
    return this.#store.publish(this.#channel, id);
  }

  /** Returns the function that stops watching. */
  watch(id: string, listener: () => void): () => void {
    this.#events.on(`changed ${id}`, listener);
    return () => this.#events.off(`changed ${id}`, listener);
  }
}
