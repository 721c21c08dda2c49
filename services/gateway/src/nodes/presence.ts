import { type Store, update } from "@toolyard/store";

export const RENEW_MS = 10_000;
const LEASE_MS = 3 * RENEW_MS;
const CHANNEL = "node-presence";

/** Where a node's tunnel ends. */
export interface Place {
  /** The replica's advertised URL. */
  address: string;
  /** Names the tunnel. */
  session: string;
  /** Names the node's process. */
  instance: string;
}

/** Which replica each reverse node is connected to, and when it was last heard. Nodes go by their keys. */
export class Presence {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async placeOf(key: string): Promise<Place | undefined> {
    return JSON.parse((await this.#store.get(`node-at:${key}`)) ?? "null") ?? undefined;
  }

  async seenAt(key: string): Promise<number | undefined> {
    return Number(await this.#store.get(`node-seen:${key}`)) || undefined;
  }

  async arrive(key: string, place: Place): Promise<void> {
    await this.#store.set(`node-at:${key}`, JSON.stringify(place), LEASE_MS);
    await this.#seen(key, Date.now());
    await this.#announce(key, place);
  }

  /** Resolves with the place of a later tunnel, if there is one. */
  async renew(key: string, place: Place, heardAt: number): Promise<Place | undefined> {
    const current = await this.placeOf(key);
    if (current && current.session !== place.session) return current;
    const text = JSON.stringify(place);
    await this.#store.compareAndSet(`node-at:${key}`, current && text, text, LEASE_MS);
    await this.#seen(key, heardAt);
    if (!current) await this.#announce(key, place);
    return undefined;
  }

  async depart(key: string, place: Place, heardAt: number): Promise<void> {
    if (!(await this.#store.compareAndSet(`node-at:${key}`, JSON.stringify(place), undefined))) return;
    await this.#seen(key, heardAt);
    await this.#announce(key);
  }

  async forget(key: string): Promise<void> {
    await Promise.all([this.#store.delete(`node-at:${key}`), this.#store.delete(`node-seen:${key}`)]);
  }

  /** `session` is absent when the node has gone. */
  async listen(listener: (key: string, session?: string) => void): Promise<void> {
    await this.#store.subscribe(CHANNEL, (message) => {
      const [key = "", session] = message.split(" ");
      listener(key, session);
    });
  }

  async #seen(key: string, time: number): Promise<void> {
    await update(this.#store, `node-seen:${key}`, (stored) => String(Math.max(Number(stored ?? 0), time)));
  }

  async #announce(key: string, place?: Place): Promise<void> {
    await this.#store.publish(CHANNEL, place ? `${key} ${place.session}` : key);
  }
}
